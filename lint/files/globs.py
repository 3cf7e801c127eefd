"""Path patterns, read as ruff reads `exclude`."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path


def _alternatives(glob: str) -> Iterator[str]:
    """Spell out `{a,b}`, and `**/` standing for no folder, which `fnmatch` does not know."""
    if braces := re.search(r"\{([^{}]*)\}", glob):
        for choice in braces[1].split(","):
            yield from _alternatives(glob[: braces.start()] + choice + glob[braces.end() :])
    elif "**/" in glob:
        yield from _alternatives(glob.replace("**/", "", 1))
        yield from _alternatives(glob.replace("**/", "*/", 1))
    else:
        yield glob


def _any_of(globs: Iterable[str]) -> re.Pattern[str]:
    patterns = (fnmatch.translate(os.path.normcase(one)) for g in globs for one in _alternatives(g))
    return re.compile("|".join(patterns) or "(?!)")


class Globs:
    """A pattern matches a file's or folder's name, or its path from the root. `*` crosses `/`."""

    def __init__(self, globs: tuple[str, ...], root: Path) -> None:
        escaped_root = re.sub(r"([*?[])", r"[\1]", str(root))
        self._names = _any_of(glob for glob in globs if "/" not in glob)
        self._paths = _any_of(os.path.normpath(os.path.join(escaped_root, glob)) for glob in globs)

    def match(self, path: str) -> bool:
        """Whether this absolute path matches, whatever its folders do."""
        path = os.path.normcase(path)
        return bool(self._names.match(path.rpartition(os.sep)[2]) or self._paths.match(path))


_compiled = cache(Globs)


def with_folders(path: Path, root: Path) -> list[str]:
    """A path and its folders, short of those that the root is in."""
    return [str(part) for part in (path, *path.parents) if not root.is_relative_to(part)]


def matches(path: Path, globs: Iterable[str], root: Path) -> bool:
    """Whether a path, or a folder that it is in, matches one of the patterns."""
    return any(map(_compiled(tuple(globs), root).match, with_folders(path, root)))
