"""The files of one run. All Python files are read as bytes; few of them are ever parsed."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from opus_migrate.lint.files.listing import list_files
from opus_migrate.lint.files.read import is_env_file, read_source
from opus_migrate.lint.files.source import Source, Unreadable
from opus_migrate.lint.models import BY_ID, OPUS_ID
from opus_migrate.lint.module_index import ModuleIndex, closeness
from opus_migrate.lint.options import Options
from opus_migrate.lint.parallel import Found, search_files

if TYPE_CHECKING:
    from opus_migrate.lint.files.versions import Versions

MAX_DATA_BYTES = 1_000_000


class Project:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.target = BY_ID[options.target]
        self.listing = list_files(options)
        self.paths = [str(path) for path in self.listing.readable]
        self.given = {str(path) for path in self.listing.given}
        self.given.update(self.listing.locked)
        self.unreadable = {path: Unreadable("Permission denied") for path in self.listing.locked}
        self._overlay = {str(path): data for path, data in options.overlay.items()}
        self._sources: dict[str, Source] = {}
        self.python = {p: self.read(p) for p in self.paths if p.endswith((".py", ".pyw", ".ipynb"))}
        self.naming_opus = set(self.search(lambda path, data: b"opus" in data))
        self.modules = ModuleIndex(self.python)

    def changed(self, files: Mapping[str, bytes]) -> Project:
        """The same project with other contents for some files. The rest are not parsed again."""
        import copy  # Only `fix` comes here.

        other = copy.copy(self)
        other._overlay = {**self._overlay, **files}
        other._sources = {path: s for path, s in self._sources.items() if path not in files}
        other.unreadable = {path: e for path, e in self.unreadable.items() if path not in files}
        other.python = {path: files.get(path, data) for path, data in self.python.items()}
        return other

    def search(
        self, find: Callable[[str, bytes], Found], paths: Iterable[str] | None = None
    ) -> dict[str, Found]:
        """What `find` makes of each Python file, where that is not empty."""
        files = self.python if paths is None else {path: self.python[path] for path in paths}
        return search_files(files, find, self.options.workers)

    def read(self, path: str) -> bytes:
        if path in self._overlay:
            return self._overlay[path]
        try:
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            self.unreadable.setdefault(path, Unreadable(error.strerror or str(error)))
            return b""

    def source(self, path: str) -> Source:
        """The parsed file. One that cannot be parsed is empty, and is entered in `unreadable`."""
        if path not in self._sources:
            data = self.python[path] if path in self.python else self.read(path)
            try:
                self._sources[path] = read_source(Path(path), data)
            except Unreadable as error:
                self.unreadable[path] = error
                self._sources[path] = self.plain_text(path)
        return self._sources[path]

    def note_faults(self) -> None:
        """Enter the files that turned out to be broken further in."""
        self.unreadable |= {path: s.fault for path, s in self._sources.items() if s.fault}

    def plain_text(self, path: str) -> Source:
        data = self.python[path] if path in self.python else self.read(path)
        source = Source(Path(path), data, data.decode("utf-8-sig", "replace"), "utf-8")
        source.is_secret = is_env_file(os.path.basename(path))
        return source

    @property
    def parsed(self) -> list[Source]:
        return list(self._sources.values())

    def is_given(self, source: Source) -> bool:
        return str(source.path) in self.given

    @cached_property
    def versions(self) -> Versions:
        from opus_migrate.lint.files.versions import Versions

        return Versions(self.listing.readable, lambda path: self.read(str(path)))

    @cached_property
    def others(self) -> dict[str, list[str]]:
        """The files that are not Python, by name."""
        found = defaultdict(list)
        for path in self.paths:
            if path not in self.python:
                found[path.rpartition(os.sep)[2]].append(path)
        return found

    @cached_property
    def unanalysed(self) -> list[Path]:
        """The files that are excluded, or are not known to be Python."""
        options = self.options
        listing = list_files(options._replace(exclude=())) if options.exclude else self.listing
        return [path for path in listing.readable if str(path) not in self.python]

    @cached_property
    def _env_files(self) -> dict[str, bytes]:
        names = filter(is_env_file, self.others)
        return {path: self.read(path) for name in names for path in self.others[name]}

    def env_files(self, reader: str, variable: str) -> list[str]:
        """The `.env` files that set this variable, in the nearest folder above that has any."""
        found = [
            path
            for path, data in self._env_files.items()
            if variable.encode() in data.replace(b"\0", b"")
            and reader.startswith(os.path.dirname(path) + os.sep)
        ]
        nearest = max((closeness(path, reader) for path in found), default=0)
        return [path for path in found if closeness(path, reader) == nearest]

    def data_file(self, name: str, words: list[str], reader: str) -> str | None:
        """The file that a path in the code means. `words` are the other strings in that path."""
        parts = name.replace("\\", "/").split("/")
        folders = {part for word in words for part in word.replace("\\", "/").split("/")}

        def fit(path: str) -> tuple[bool, int, int]:
            return path.split(os.sep)[-2] in folders, closeness(path, reader), -len(path)

        path = max(self.others.get(parts[-1], ()), key=fit, default=None)
        if path and path not in self._sources and len(self.read(path)) > MAX_DATA_BYTES:
            if not OPUS_ID.search(self.read(path).decode("latin-1")):
                return None
            self.unreadable[path] = Unreadable(
                "it is larger than 1 MB, the limit for settings that code loads"
            )
            self._sources[path] = self.plain_text(path)
        return path
