"""Finds the file that an import means, with no knowledge of `sys.path`."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile


def closeness(first: str, second: str) -> int:
    """How many leading parts two paths share."""
    pairs = zip(first.split(os.sep), second.split(os.sep), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


class ModuleIndex:
    """A module's location is its path without ".py", or its package's folder."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for path in self._files:
            location = path.removesuffix(".py") if path.endswith(".py") else ""
            while (name := location.rpartition(os.sep)[2]) and location not in found[name]:
                found[name].add(location)
                location = location.rpartition(os.sep)[0]
        return found

    def exists(self, location: str) -> bool:
        return location in self._by_name.get(location.rpartition(os.sep)[2], ())

    def file(self, location: str) -> str | None:
        candidates = (f"{location}{os.sep}__init__.py", f"{location}.py")
        return next((path for path in candidates if path in self._files), None)

    def may_rebind(self, package: str, name: str) -> bool:
        """Whether a package gives a submodule's name to something else."""
        text = self._files.get(self.file(package) or "", b"")
        word = re.escape(name.encode())
        return bool(re.search(rb"import[\s\w,(]*\b%b\b|^%b\s*[:=]" % (word, word), text, re.M))

    def locate(self, dotted: str, level: int, importer: str) -> str | None:
        parts = dotted.split(".") if dotted else []
        folder = os.path.dirname(importer)
        if level:
            location = os.path.normpath(os.path.join(folder, *[os.pardir] * (level - 1), *parts))
            return location if self.exists(location) else None
        suffix = os.sep + os.sep.join(parts)
        ranked = []
        for location in self._by_name.get(parts[-1], ()):
            base = location.removesuffix(suffix)
            if base == location or f"{location}.py" == importer:
                continue
            in_package = f"{base}{os.sep}__init__.py" in self._files
            is_above = (folder + os.sep).startswith(base + os.sep)
            if is_above or not in_package:
                has_code = self.file(location) is not None
                ranked.append((has_code, is_above, closeness(base, folder), -len(base), location))
        return max(ranked)[-1] if ranked else None
