import subprocess

import pytest

from .workspace import Workspace


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty git work tree, which is also the working directory."""
    folder = tmp_path.resolve() / "project"
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    monkeypatch.chdir(folder)
    for variable in ("COLUMNS", "LINES", "FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(variable, raising=False)
    return Workspace(folder)
