"""Finds, in the bytes of the files, those that are worth parsing."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence

from opus_migrate.lint.files.outline import COMMENT_OR_STRING
from opus_migrate.lint.libraries.library import Adapter
from opus_migrate.lint.project import Project
from opus_migrate.lint.tracer.units import is_test

OPUS_LITERAL = r"""claude-(?:[34][.\d]*-)?opus[-\w.:@\[\]]*["']|opus-\d[-.\d]*["']"""
SDK_IMPORT = "import anthropic|from anthropic"  # Parsed, to see that it can be.
# Many needles contain one of these, so a file without it is spared the search for them.
STEMS = (b"nthropic", b"claude", b"messages", b"_model", b"edrock", b"completions")
LARGE_FILE = 20_000
_WORD_BYTES = bytes(byte if chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256))


def _is_in_code(text: str, offsets: list[int]) -> bool:
    """Whether any of these places is outside comments and triple-quoted strings."""
    offsets = sorted(offsets, reverse=True)
    for match in re.finditer(COMMENT_OR_STRING, text):
        if match.end() > offsets[-1]:
            is_prose = text.startswith(("#", '"""', "'''"), match.start())
            if not is_prose or match.start() > offsets[-1]:
                return True
            while offsets and offsets[-1] < match.end():
                offsets.pop()
            if not offsets:
                return False
    return True


def seed_files(project: Project, adapters: Sequence[Adapter]) -> Iterator[tuple[str, list[str]]]:
    """Each file that may hold a request or an Opus ID, with the patterns for those lines."""
    needles: dict[bytes, list[tuple[bytes, int]]] = {}
    for index, adapter in enumerate(adapters):
        for needle in adapter.needles:
            stem = next((stem for stem in STEMS if stem in needle), needle)
            needles.setdefault(stem, []).append((needle, index))
    patterns = [*(adapter.lines for adapter in adapters), OPUS_LITERAL, SDK_IMPORT]

    def wanted(path: str, data: bytes) -> list[int]:
        """The numbers of the patterns to look for, if this file is to be parsed."""
        stems = [stem for stem in needles if stem in data]
        found = sorted(
            {index for stem in stems for needle, index in needles[stem] if needle in data}
        )
        found += [len(adapters)] * (path in project.naming_opus)
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if is_wide or not project.options.prefilter or (found and path.endswith(".ipynb")):
            return [*found, -1]
        found += [-1] * (b"nthropic" in stems)
        text = data.decode("latin-1") if found else ""
        hits = {
            i: at for i in found if (at := [m.end() - 1 for m in re.finditer(patterns[i], text)])
        }
        offsets = [offset for at in hits.values() for offset in at]
        return [*hits] if hits and (len(data) < LARGE_FILE or _is_in_code(text, offsets)) else []

    for path, found in project.search(wanted).items():
        yield path, [patterns[index] for index in found if index >= 0]


class Importers:
    """The files that could import from a module: its package's own, and those that name it."""

    def __init__(self, project: Project) -> None:
        self._files, self._root = project.python, str(project.options.root)
        self._project = project
        self._found: dict[str, list[str]] = {}

    def top(self, path: str) -> str:
        """The outermost package that a file is in, or the file itself."""
        while f"{os.path.dirname(path)}{os.sep}__init__.py" in self._files and path != self._root:
            path = os.path.dirname(path)
        return path

    def of(self, top: str) -> list[str]:
        if top.endswith(".ipynb") or is_test(top, self._root):
            return []
        if top not in self._found:
            name, folder = os.path.basename(top).removesuffix(".py").encode(), os.path.dirname(top)
            # With no `__init__.py`, the folder may be a package all the same.
            near = (folder if top.endswith(".py") and folder != self._root else top) + os.sep
            found = self._project.search(lambda path, data: path.startswith(near) or name in data)
            self._found[top] = list(found)
        return self._found[top]


def words_in(wanted: set[bytes], path: str, data: bytes) -> set[bytes]:
    """Which of these identifiers occur. Splitting costs as much as two dozen searches."""
    if len(wanted) <= 24:
        return {word for word in wanted if word in data}
    return wanted.intersection(data.translate(_WORD_BYTES).split())
