"""Builds each tree once, as a git repository in the cache folder."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import generated, packages

HERE = Path(__file__).resolve().parent
APP = HERE.parent / "examples"


def _small(folder: Path) -> None:
    shutil.copytree(APP, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))


def _ordinary(folder: Path) -> None:
    packages.unpack(packages.ORDINARY, folder)
    _small(folder)


BUILDERS: dict[str, Callable[[Path], None]] = {
    "small": _small,
    "ordinary": _ordinary,
    "llm": partial(packages.unpack, packages.LLM),
    "notebook": generated.write_notebook,
    "requests-100": partial(generated.write_requests, files=50),
    "requests-1000": partial(generated.write_requests, files=500),
}


def tree(cache: Path, name: str) -> Path:
    return _cached(cache / name, partial(_build_repository, name))


def tools(cache: Path) -> Path:
    return _cached(cache / "tools", packages.install_tools) / "bin"


def restore(folder: Path) -> None:
    """Undo what `fix` wrote."""
    _git(folder, "checkout", "--quiet", "--", ".")


def _cached(folder: Path, build: Callable[[Path], None]) -> Path:
    stamp = folder.with_name(f"{folder.name}.built")
    if folder.exists() and not stamp.exists():
        raise SystemExit(f"{folder} was not made by the benchmark: choose another --cache")
    if not folder.exists() or stamp.read_text() != _recipe():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        stamp.write_text("unfinished")
        # A child's peak memory starts at its parent's, so this process has to stay small.
        with ProcessPoolExecutor(1) as worker:
            worker.submit(build, folder).result()
        stamp.write_text(_recipe())
    return folder


def _recipe() -> str:
    inputs = [HERE / "packages.py", HERE / "generated.py", *sorted(APP.rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()


def _build_repository(name: str, folder: Path) -> None:
    BUILDERS[name](folder)
    _git(folder, "init", "--quiet")
    _git(folder, "add", ".")


def _git(folder: Path, *arguments: str) -> None:
    # Under a git hook, variables such as GIT_DIR would point git at another repository.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    subprocess.run(["git", *arguments], cwd=folder, env=environment, check=True)
