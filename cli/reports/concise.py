"""One line a finding, in plain text. It imports nothing heavy, so that hooks start quickly."""

from typing import TextIO

from opus_migrate.reports.report import Report, headline
from opus_migrate.reports.summary import summary_lines
from opus_migrate.reports.text import at_column, printable


def write(report: Report, stream: TextIO) -> None:
    for finding in report.shown:
        rule = finding.rule
        line = f"{at_column(finding.span)}: {rule.code} {rule.name} {headline(finding)}"
        print(printable(line), file=stream)
    if not report.quiet:
        write_summary(report, stream)


def write_summary(report: Report, stream: TextIO) -> None:
    lines = []
    if report.migration:
        from opus_migrate.reports.outcome import outcome

        for section in outcome(report):
            lines.append(section.title)
            lines += [f"{'  ' * depth}  - {text}" for depth, text in section.items]
    for line in (*lines, *summary_lines(report)):
        print(printable(line), file=stream)
