"""Installs this checkout into an environment of its own and runs the tests there.

It needs only Python 3.11 or later, and git. Further arguments go to pytest.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Dependency groups in pyproject.toml. All but the first have a pytest marker of the same name.
GROUPS = ("test", "frameworks", "llama-index", "packaging")


def install(group: str) -> Path:
    """Bring the group's environment up to date, and return its folder of programs."""
    folder = ROOT / (".venv-test" if group == "test" else f".venv-test-{group}")
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    if not any(programs.glob("uv*")):
        venv.create(folder, with_pip=True)
        run(programs / "python", "-m", "pip", "install", "--quiet", "uv>=0.8")
    # The environments share one tree of links under build/, so never trust an earlier build.
    project = ("--editable", ".", "--reinstall-package", "opus-migrate")
    # Programs under test write no bytecode, and would compile their libraries on every run.
    options = ("--quiet", "--compile-bytecode", "--python", folder)
    run(programs / "uv", "pip", "install", *options, "--group", group, *project)
    return programs


def run(*command: str | Path) -> None:
    if status := subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--group", choices=GROUPS, default="test", help="which tests to run")
    options, arguments = parser.parse_known_args()
    print(f"Installing the {options.group} group...", flush=True)
    programs = install(options.group)
    if options.group != "test":
        arguments = ["-m", options.group.replace("-", "_"), *arguments]
    run(programs / "pytest", "--numprocesses", "auto", *arguments)


if __name__ == "__main__":
    main()
