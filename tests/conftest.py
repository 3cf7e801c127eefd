"""Settings that every test shares."""

import os

from hypothesis import HealthCheck, settings

# A busy machine must not fail a test.
settings.register_profile("untimed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("untimed")

# Tests make scratch repositories. Under a git hook these would send git to this one instead.
for variable in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
    os.environ.pop(variable, None)
# The user's settings, such as core.autocrlf or commit.gpgsign, would change what git does there.
os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
