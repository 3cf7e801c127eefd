"""`python -m opus_migrate`."""

from opus_migrate.main import run_and_exit

run_and_exit()
