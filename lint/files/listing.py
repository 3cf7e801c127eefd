"""Which files a run may read, and which of them it was asked about.

Paths are strings until the end: `pathlib` would take most of the time on a large tree.
"""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from opus_migrate.lint.files.gitignore import ask_git, walk
from opus_migrate.lint.files.globs import Globs, matches, with_folders
from opus_migrate.lint.options import Options

__all__ = ["Listing", "list_files", "matches"]

# Ruff's defaults, and Python's own cache.
EXCLUDED_FOLDERS = frozenset(
    {
        *(".bzr", ".direnv", ".eggs", ".git", ".git-rewrite", ".hg", ".ipynb_checkpoints"),
        *(".mypy_cache", ".nox", ".pants.d", ".pyenv", ".pytest_cache", ".pytype", ".ruff_cache"),
        *(".svn", ".tox", ".venv", ".vscode", "__pycache__", "__pypackages__", "_build"),
        *("buck-out", "dist", "node_modules", "site-packages", "venv"),
    }
)


class Listing(NamedTuple):
    readable: list[Path]  # Sorted.
    given: frozenset[Path]
    locked: list[str]  # Given folders that could not be listed.


class _Finder:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._globs = Globs(options.exclude, options.root) if options.exclude else None
        self.locked: list[str] = []
        self.files: dict[str, str] = {}  # From a file's real path to the path that it is known by.

    def add_file(self, path: str, real_path: str) -> None:
        if real_path not in self.files or os.path.islink(self.files[real_path]):
            self.files[real_path] = path

    def add_folder(self, top: str) -> None:
        real_top = os.path.realpath(top)
        kept = {top.rstrip(os.sep): True}

        def is_kept(folder: str) -> bool:
            if folder not in kept:
                parent = folder.rpartition(os.sep)[0]
                kept[folder] = is_kept(parent) and not self._is_excluded_folder(folder)
            return kept[folder]

        # Git lists nothing in a folder that it ignores, and this one was asked for.
        for path in ask_git(top, EXCLUDED_FOLDERS) or walk(top, self._is_excluded_folder):
            if not is_kept(path.rpartition(os.sep)[0]) or self._matches(path):
                continue
            try:
                mode = os.lstat(path).st_mode
            except OSError:
                continue
            if stat.S_ISREG(mode):
                self.add_file(path, real_top + path[len(top) :])
            elif stat.S_ISLNK(mode) and os.path.isfile(path):
                self.files.setdefault(os.path.realpath(path), path)
            elif stat.S_ISDIR(mode) and (path == top or not os.access(path, os.R_OK | os.X_OK)):
                self.locked.append(path)
            elif stat.S_ISDIR(mode) and is_kept(path):  # A repository inside this one.
                self.add_folder(path)

    def is_forced_out(self, path: Path) -> bool:
        if not self._options.force_exclude:
            return False
        return any(map(self._is_excluded_folder, with_folders(path, self._options.root)))

    def _matches(self, path: str) -> bool:
        return self._globs is not None and self._globs.match(path)

    def _is_excluded_folder(self, path: str) -> bool:
        return (
            os.path.basename(path) in EXCLUDED_FOLDERS
            or self._matches(path)
            or os.path.exists(os.path.join(path, "pyvenv.cfg"))
        )


def list_files(options: Options) -> Listing:
    finder = _Finder(options)
    finder.add_folder(str(options.root))
    given_files, given_folders = set(), []
    for path in sorted(options.paths):  # A folder comes before what is in it.
        if finder.is_forced_out(path):
            continue
        real_path = os.path.realpath(path)
        if path in options.overlay or os.path.isfile(path):
            given_files.add(real_path)
            finder.files.setdefault(real_path, str(path))
        elif os.path.isdir(path):
            given_folders.append(prefix := os.path.join(real_path, ""))
            is_in_root = path.is_relative_to(options.root)
            if not is_in_root or not any(file.startswith(prefix) for file in finder.files):
                finder.add_folder(str(path))
    for path in options.overlay:
        if not finder.is_forced_out(path):
            finder.files[os.path.realpath(path)] = str(path)

    prefixes = tuple(given_folders)
    in_order = sorted(finder.files.items(), key=lambda file: file[1].replace(os.sep, "\0"))
    paths = {real_path: Path(path) for real_path, path in in_order}
    given = (paths[real] for real in paths if real in given_files or real.startswith(prefixes))
    locked = [path for path in finder.locked if os.path.join(path, "").startswith(prefixes)]
    return Listing(list(paths.values()), frozenset(given), locked)
