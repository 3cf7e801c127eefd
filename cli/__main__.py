"""`python -m opus_migrate`."""

import sys

from opus_migrate.main import main

sys.exit(main())
