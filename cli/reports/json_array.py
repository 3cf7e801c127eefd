"""JSON with ruff's keys, and `related`. It always includes notes."""

from typing import TextIO

from opus_migrate.lint.files.source import Position
from opus_migrate.reports.machine import Edits, dump, suggested_edits
from opus_migrate.reports.report import Report, by_rule, headline
from opus_migrate.rules.rule import Finding


def write(report: Report, stream: TextIO) -> None:
    edits = suggested_edits(report)
    dump([_finding(finding, edits.get(finding, {})) for finding in report.findings], stream)


def write_statistics(report: Report, stream: TextIO) -> None:
    counts = [
        {
            "code": same[0].rule.code,
            "name": same[0].rule.name,
            "severity": same[0].severity,
            "count": len(same),
            "fixable_count": sum(finding.fixable for finding in same),
        }
        for same in by_rule(list(report.findings))
    ]
    dump(counts, stream)


def _finding(finding: Finding, edits: Edits) -> dict[str, object]:
    span = finding.span
    return {
        "code": finding.rule.code,
        "name": finding.rule.name,
        "severity": finding.severity,
        "message": headline(finding),
        "filename": str(span.source.path),
        "location": _location(span.location),
        "end_location": _location(span.end_location),
        "cell": span.location.cell,
        "fix": _fix(finding, edits) if finding.fixable else None,
        "help": finding.fix,
        "related": [
            {
                "filename": str(related.source.path),
                "location": _location(related.location),
                "message": related.label,
            }
            for related in finding.related
        ],
        "url": finding.rule.source,
    }


def _fix(finding: Finding, edits: Edits) -> dict[str, object]:
    return {
        "applicability": "unsafe" if finding.severity == "note" else "safe",
        "message": finding.fix,
        "edits": [
            {
                "filename": str(source.path),
                "content": edit.text,
                "location": _location(source.position(edit.start)),
                "end_location": _location(source.position(edit.end)),
            }
            for source in edits
            for edit in edits[source]
        ],
    }


def _location(position: Position) -> dict[str, int]:
    return {"row": position.row, "column": position.column}
