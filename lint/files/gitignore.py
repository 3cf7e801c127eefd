"""Lists what `.gitignore` leaves of a folder. `.env` files are kept: the models are named there."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from opus_migrate.lint.files.read import is_env_file

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_KEEP_ENV_FILES = ("!*.env", "!.env.*", ".env/")  # A folder of that name is a virtual environment.
# A git hook sets these for its own repository and folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


def _in_work_tree(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return os.path.exists(os.path.join(folder, ".git")) or (
        parent != folder and _in_work_tree(parent)
    )


def ask_git(folder: str, pruned: Collection[str]) -> list[str]:
    """Git's files and nested repositories. Some may be deleted. Empty if git has no answer."""
    if not _in_work_tree(folder):
        return []
    import subprocess

    # `core.fsmonitor` names a program to run, and nothing of the user's is ever run.
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "-z", "-co", "--exclude-standard"]
    command += [f"--exclude={glob}" for glob in (*_KEEP_ENV_FILES, *(f"{n}/" for n in pruned))]
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return []
    names = os.fsdecode(run.stdout).replace("/", os.sep).split("\0")
    prefix = os.path.join(folder, "")
    return [prefix + name.rstrip(os.sep) for name in names if name.rstrip(os.sep) not in ("", ".")]


def _read_gitignore(path: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = file.read().splitlines()
    spec = GitIgnoreSpec([], backend="simple")
    for line in lines:
        with suppress(ValueError, re.error):  # Git passes over a malformed pattern, too.
            spec += GitIgnoreSpec.from_lines([line], backend="simple")
    return spec


def walk(
    folder: str,
    is_excluded: Callable[[str], bool],
    specs: tuple[tuple[str, GitIgnoreSpec], ...] = (),
) -> Iterator[str]:
    """The same without git, by the `.gitignore` files in and below the folder."""
    try:
        entries = list(os.scandir(folder))
        if any(entry.name == ".gitignore" and entry.is_file() for entry in entries):
            prefix = os.path.join(folder, "")
            specs = ((prefix, _read_gitignore(prefix + ".gitignore")), *specs)
    except OSError:
        yield folder
        return
    for entry in entries:
        if not entry.is_dir(follow_symlinks=False):
            if is_env_file(entry.name) or not _is_ignored(entry.path, specs):
                yield entry.path
        elif not is_excluded(entry.path) and not _is_ignored(entry.path + os.sep, specs):
            yield from walk(entry.path, is_excluded, specs)


def _is_ignored(path: str, specs: tuple[tuple[str, GitIgnoreSpec], ...]) -> bool:
    """The nearest `.gitignore` that speaks of a path decides."""
    for prefix, spec in specs:
        if (verdict := spec.check_file(path[len(prefix) :]).include) is not None:
            return verdict
    return False
