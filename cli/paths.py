"""Which paths a run is about, and the project around them."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePath

from opus_migrate.config import FILE_NAMES
from opus_migrate.errors import CommandError


def existing_paths(words: Sequence[str]) -> tuple[Path, ...]:
    for word in words:
        try:
            os.stat(word)
        except OSError as error:
            raise CommandError(f"{word}: {error.strerror}") from error
    return tuple(dict.fromkeys(Path(word).resolve() for word in words))


def common_folder(paths: Sequence[Path]) -> Path:
    try:
        return Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    except ValueError as error:
        raise CommandError("the paths must be on one drive") from error


def project_root(folder: Path) -> Path:
    """The folder under which files may be read, to trace values that reach those in `folder`."""
    for markers in ((".git",), FILE_NAMES):
        for candidate in (folder, *folder.parents):
            if any((candidate / marker).exists() for marker in markers):
                return candidate
    return Path.cwd() if folder.is_relative_to(Path.cwd()) else folder


def glob_from_root(glob: str, written_in: PurePath, root: PurePath) -> str:
    """Respell a glob that is relative to some folder. A bare name matches anywhere, as it is."""
    spelled = type(root)(glob)
    is_bare_name = spelled.name == glob.rstrip("/\\")
    if is_bare_name:
        return spelled.name
    whole = type(root)(os.path.normpath(written_in / spelled))
    if not whole.is_relative_to(root):
        return spelled.as_posix()
    relative = whole.relative_to(root).as_posix()
    return relative if "/" in relative else f"./{relative}"
