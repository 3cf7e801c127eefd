"""The names that lead out of a traced unit, and the files that may use them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from opus_migrate.lint.files.source import Source
from opus_migrate.lint.project import Project
from opus_migrate.lint.tracer import search, units
from opus_migrate.lint.tracer.records import Trace
from opus_migrate.lint.tracer.state import CONSTRUCTORS

MAX_METHOD_FILES = 40  # A method name found in more files than this is too common to follow.


class Export(NamedTuple):
    """A name through which a request, a reply or a model ID leaves a unit."""

    name: str
    source: Source
    is_member: bool = False
    on_chance: bool = False  # Nothing yet shows that Opus is involved.
    passed_on_from: Source | None = None
    # A tool loop, and the callers between, whose users are only read for signs of a person.
    audience_of: tuple[Trace, int] | None = None
    is_changed: bool = False  # It now holds another model, so its users have to run again.


def files_that_use(
    project: Project, importers: search.Importers, wave: list[Export]
) -> dict[str, list[Export]]:
    """The files that may use each of these names."""
    by_home = defaultdict(list)
    for export in wave:
        by_home[importers.top(str(export.source.path))].append(export)
    found: dict[str, list[Export]] = defaultdict(list)
    for top, exports in by_home.items():
        files, words = defaultdict(list), {export.name.encode() for export in exports}
        hits = project.search(partial(search.words_in, words), importers.of(top))
        for path, present in hits.items():
            for word in present:
                files[word].append(path)
        for export in exports:
            for path in _can_use(project, export, files[export.name.encode()]):
                found[path].append(export)
    return found


def _can_use(project: Project, export: Export, paths: list[str]) -> list[str]:
    home, word = str(export.source.path), export.name.encode()
    paths = [p for p in paths if p != home and not units.is_test(p, project.options.root)]
    if export.is_member:
        paths = [path for path in paths if b"." + word in project.python[path]]
        return [home, *paths] if len(paths) <= MAX_METHOD_FILES else [home]
    # Only a name that is imported, or taken from its module, is this one.
    used = re.compile(
        rb"%b\b(?:(?<=\.%b)|(?<=[ (,]%b)(?= *(?:[,)#\r\n]|as |\Z)))" % (word, word, word)
    )
    stars = (path for path in paths if b"import *" in project.python[path])
    return [
        home,
        *dict.fromkeys([*(p for p in paths if used.search(project.python[p])), *stars]),
    ]


def setters_of(
    project: Project, importers: search.Importers, state: list[Export]
) -> Iterator[units.Unit]:
    """The functions that assign to these names where other functions see it."""
    for path, exports in files_that_use(project, importers, state).items():
        names = {export.name for export in exports if _assigns(project.python[path], export.name)}
        for unit, used in (units.users(project.source(path), names) if names else {}).items():
            if getattr(unit.node, "name", CONSTRUCTORS[0]) not in CONSTRUCTORS:
                code = unit.source.code(unit.node).encode()
                yield from [unit] if any(_assigns(code, name) for name in used) else ()


def _assigns(code: bytes, name: str) -> bool:
    # Each pattern starts with plain text, which makes the search many times as fast.
    stored = rf"{name}(?:(?<=\.{name})|(?=\[))(?:\[[^]\n]*\])* *=[^=]"
    declared = rf"global [\w, ]*\b{name}\b"
    return any(re.search(pattern.encode(), code) for pattern in (stored, declared))
