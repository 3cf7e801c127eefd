"""Runs a reader's commands."""

import os
import subprocess
import sys
from pathlib import Path

STYLING = ("FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS")


def run(command: str, folder: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    """With both streams in `stdout`, and this environment's programs first on the path."""
    environment = {key: value for key, value in os.environ.items() if key not in STYLING}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output(command: str, folder: Path, **variables: str) -> str:
    done = run(command, folder, **variables)
    assert done.returncode == 0, done.stdout
    return done.stdout
