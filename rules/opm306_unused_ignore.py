"""Ignore comments that silence nothing. This rule runs last, by its code."""

from collections.abc import Iterator

from opus_migrate.lint.program import Program
from opus_migrate.rules.rule import Fault, Rule
from opus_migrate.rules.suppression import MARKER, Comments


def check(program: Program) -> Iterator[Fault]:
    project = program.project
    marked = [
        path
        for path in sorted(project.naming_opus & project.given)
        if MARKER.encode() in project.python[path]
    ]
    sources = dict.fromkeys([*map(project.source, marked), *project.parsed])
    for source in (source for source in sources if str(source.path) not in project.unreadable):
        for ignores in Comments(source).by_line.values():
            for name, span in ignores:
                if span not in program.used_ignores:
                    yield Fault(
                        span, f"there is no `{name}` finding here to ignore", fix="remove it"
                    )


RULE = Rule(
    code="OPM306",
    name="unused-ignore",
    severity="note",
    summary="An ignore comment no longer does anything.",
    explanation="""\
## What it does

Reports each name in an `# opus-migrate: ignore[...]` comment that silenced no finding, which
includes a mistyped name.

## Why

A stale comment would hide the next real fault on its line.

## Fix

None: remove the name or the comment.
""",
    check=check,
    bad="""\
LIMIT = 16000  # opus-migrate: ignore[small-max-tokens]
""",
    good="""\
LIMIT = 16000
""",
    source="",
)
