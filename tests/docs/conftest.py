import shutil
from pathlib import Path

import pytest

from .manual import ROOT
from .shell import output


@pytest.fixture
def example(tmp_path: Path) -> Path:
    """A copy of examples/ that is a git repository."""
    folder = shutil.copytree(ROOT / "examples", tmp_path / "example")
    output("git init --quiet && git add .", folder)
    return folder
