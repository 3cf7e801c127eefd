"""The default format: each finding with its code, where its values come from, and its fix."""

from typing import TextIO

from rich.text import Text

from opus_migrate.lint.files.source import Span
from opus_migrate.reports import snippet, statistics
from opus_migrate.reports.outcome import outcome
from opus_migrate.reports.report import Report, advice, by_rule, headline, key_related
from opus_migrate.reports.summary import summary_lines
from opus_migrate.reports.terminal import SEVERITY_STYLES, Terminal
from opus_migrate.reports.text import at_column, at_row, first_few, printable
from opus_migrate.rules.rule import Finding

MOST_DRAWN = 10  # With more findings, each rule is drawn once and its repeats are listed.
MOST_REPEATS = 5  # Of a warning or a note. Every error is listed.


def write(report: Report, stream: TextIO) -> None:
    terminal, shown = Terminal(stream), report.shown
    is_long = len(shown) > MOST_DRAWN
    for first, *repeats in _alike(shown) if is_long else [[finding] for finding in shown]:
        terminal.show([*_finding(terminal, first, repeats, report), Text()])
    if report.quiet:
        return
    if is_long:  # The errors at the top have scrolled away by now.
        rows = statistics.rows(shown)
        styles = {level: style.removeprefix("bold ") for level, style in SEVERITY_STYLES.items()}
        terminal.show([*(Text(line, styles[level]) for level, line in rows), Text()])
    for section in outcome(report):
        title = Text(printable(section.title), f"bold {section.style}")
        lines = terminal.hang(Text(), title, Text("  "))
        for depth, text in section.items:
            lines += terminal.hang(Text(f"{'  ' * depth}  - "), Text(printable(text)))
        terminal.show([*lines, Text()])
    for line in summary_lines(report):
        terminal.show(terminal.hang(Text(), Text(printable(line)), Text("  ")))


def _alike(findings: list[Finding]) -> list[list[Finding]]:
    """Each rule's repeats, with those that need a person apart from those that `fix` mends."""
    parts = (
        [finding for finding in same if finding.fixable is fixable]
        for same in by_rule(findings)
        for fixable in (False, True)
    )
    return [part for part in parts if part]


def _finding(
    terminal: Terminal, finding: Finding, repeats: list[Finding], report: Report
) -> list[Text]:
    rule, style = finding.rule, SEVERITY_STYLES[finding.severity]
    related = key_related(finding)
    width = snippet.gutter_width([finding.span, *related])
    title = Text.assemble(
        (f"{finding.severity}[{rule.code} {rule.name}]", style),
        (f": {printable(finding.message)}", "bold"),
    )
    lines = terminal.hang(Text(), title, Text("  "))
    lines.append(_location("-->", finding.span, width))
    if code := snippet.draw(terminal, finding.span, width, "^", style):
        lines += [snippet.gutter(width), *code]
    for span in related:
        lines.append(_location(":::", span, width))
        lines += snippet.draw(terminal, span, width, "-", snippet.GUTTER_STYLE)
    remark = snippet.gutter(width, mark="= ")
    if others := [at_row(span) for span in finding.related if span not in related]:
        also = Text.assemble(("also", "bold"), f": {printable(first_few(others))}")
        lines += terminal.hang(remark, also)
    if words := advice(finding):
        text = Text(printable(words))
        text.stylize("bold", 0, words.index(":"))
        if report.migration and finding.fixable:
            text.append(" (not applied)", "dim")
        lines += terminal.hang(remark, text)
    if repeats:
        lines.append(remark + Text.assemble((f"{len(repeats):,} more like it", "bold"), ":"))
        lines += _repeats(terminal, finding, repeats, Text(" " * (width + 3)))
    return lines


def _location(arrow: str, span: Span, width: int) -> Text:
    cell = "" if span.location.cell is None else f" (cell {span.location.cell})"
    place = printable(f" {at_column(span)}{cell}")
    return Text.assemble(" " * width, (arrow, snippet.GUTTER_STYLE), place)


def _repeats(
    terminal: Terminal, drawn: Finding, repeats: list[Finding], margin: Text
) -> list[Text]:
    listed = repeats if drawn.severity == "error" else repeats[:MOST_REPEATS]
    lines = []
    for finding in listed:
        text = Text(printable(at_column(finding.span)))
        if headline(finding) != headline(drawn):
            own = finding.span.label if finding.message == drawn.message else headline(finding)
            text.append(f" {printable(own)}", "dim")
        lines += terminal.hang(margin, text, margin + "  ")
    if more := len(repeats) - len(listed):
        rest = Text(f"and {more:,} more (--output-format concise lists them)", "dim")
        lines += terminal.hang(margin, rest)
    return lines
