"""Reviewdog's diagnostic format, with suggestions."""

import codecs
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from opus_migrate.lint.files.source import Edit, Position, Source, Span, splice
from opus_migrate.reports.machine import Edits, dump, suggested_edits
from opus_migrate.reports.markup import prose
from opus_migrate.reports.report import Report, with_advice
from opus_migrate.reports.text import relative_to
from opus_migrate.rules.rule import Finding

SEVERITIES = {"error": "ERROR", "warning": "WARNING", "note": "INFO"}

Object = dict[str, object]


def write(report: Report, stream: TextIO) -> None:
    edits = suggested_edits(report)
    diagnostics = [_diagnostic(finding, edits.get(finding, {})) for finding in report.shown]
    dump({"source": {"name": "opus-migrate"}, "diagnostics": diagnostics}, stream)


def _diagnostic(finding: Finding, edits: Edits) -> Object:
    source = finding.span.source
    return {
        "message": prose(with_advice(finding)),  # Reviewdog posts it as Markdown.
        "location": _location(finding.span),
        "severity": SEVERITIES[finding.severity],
        "code": {"value": f"{finding.rule.code} {finding.rule.name}", "url": finding.rule.source},
        # A suggestion cannot reach another file, and half of a fix would break the program.
        "suggestions": [_suggestion(source, edits[source])] if list(edits) == [source] else [],
        "related_locations": [
            {"message": prose(span.label), "location": _location(span)} for span in finding.related
        ],
    }


def _suggestion(source: Source, edits: list[Edit]) -> Object:
    """All the edits as one, because a reviewer accepts each suggestion by itself."""
    start, end = min(edit.start for edit in edits), max(edit.end for edit in edits)
    text = splice(source.text[:end], edits)[start:]
    return {"range": _range(Span(source, start, end)), "text": text}


def _location(span: Span) -> Object:
    # Reviewdog itself turns a path from the working directory into one from the repository.
    return {"path": relative_to(span.source.path, Path.cwd()).as_posix(), "range": _range(span)}


def _range(span: Span) -> Object:
    return {
        "start": _position(span.source, span.location),
        "end": _position(span.source, span.end_location),
    }


def _position(source: Source, position: Position) -> Object:
    """Reviewdog counts columns in UTF-8 bytes of the line on disk."""
    if position.cell is None:
        line = source.line(position.row)
    else:
        line = _lines_on_disk(source)[position.row - 1].decode("utf-8-sig", "replace")
    column = len(line[: position.column - 1].encode("utf-8", "replace")) + 1
    if position.row == 1 and source.data.startswith(codecs.BOM_UTF8):
        column += len(codecs.BOM_UTF8)
    return {"line": position.row, "column": column}


@lru_cache(maxsize=8)
def _lines_on_disk(notebook: Source) -> list[bytes]:
    return notebook.data.splitlines()
