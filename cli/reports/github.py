"""GitHub Actions annotations."""

from itertools import zip_longest
from typing import TextIO

from opus_migrate.reports.report import Report, advice, by_rule, headline, key_related
from opus_migrate.reports.text import at_column, printable
from opus_migrate.rules.rule import Finding

COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def write(report: Report, stream: TextIO) -> None:
    # GitHub shows ten annotations a step: errors go first, and each rule before any repeat.
    for severity in COMMANDS:
        repeats = by_rule([finding for finding in report.shown if finding.severity == severity])
        for turn in zip_longest(*repeats):
            for finding in filter(None, turn):
                print(printable(_annotation(finding, report)), file=stream)


def _annotation(finding: Finding, report: Report) -> str:
    start, end = finding.span.location, finding.span.end_location
    properties = {
        "title": f"opus-migrate: {finding.rule.code} {finding.rule.name}",
        "file": report.repository_path(finding.span.source.path),
        "line": start.row,
        "endLine": end.row,
    }
    if start.row == end.row:  # GitHub refuses columns on several lines.
        properties |= {"col": start.column, "endColumn": end.column}
    # The log shows only the message, so that has the place too.
    lines = [
        f"{at_column(finding.span)}: {headline(finding)}",
        *(f"{at_column(span)}: {span.label}" for span in key_related(finding)),
        advice(finding),
    ]
    message = "\n".join(map(printable, filter(None, lines))).translate(_MESSAGE_ESCAPES)
    listed = ",".join(
        f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items()
    )
    return f"::{COMMANDS[finding.severity]} {listed}::{message}"
