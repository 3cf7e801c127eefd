"""The pinned packages: source that is only unpacked, and the two tools to compare with."""

import subprocess
import sys
import tempfile
import venv
import zipfile
from collections.abc import Sequence
from pathlib import Path

ORDINARY = ("django==5.2.20", "pandas==3.1.2", "sympy==1.14.0", "twisted==26.10.0")
LLM = ("litellm==1.115.1", "pydantic-ai-slim==2.85.0")
TOOLS = ("ast-grep-cli==0.51.3", "ruff==0.17.8")
# Wheels only, because pip runs a source distribution's build script.
PIP_OPTIONS = ("--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary", ":all:")


def unpack(pins: Sequence[str], folder: Path) -> None:
    with tempfile.TemporaryDirectory() as wheels:
        download = [sys.executable, "-m", "pip", "download", "--dest", wheels]
        subprocess.run([*download, *PIP_OPTIONS, *pins], check=True)
        for wheel in Path(wheels).glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                names = [name for name in archive.namelist() if _is_in_a_checkout(name)]
                archive.extractall(folder, names)


def install_tools(folder: Path) -> None:
    venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", *PIP_OPTIONS, *TOOLS], check=True)


def _is_in_a_checkout(name: str) -> bool:
    return ".dist-info/" not in name and not name.endswith((".so", ".dylib"))
