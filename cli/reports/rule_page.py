"""What `opus-migrate rule` prints: Markdown in a pipe, rendered on a terminal."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TextIO

from rich.text import Text

from opus_migrate.reports.terminal import SEVERITY_STYLES, Terminal
from opus_migrate.rules.rule import Rule

HEADINGS = {
    "error": "Errors: the API answers 400",
    "warning": "Warnings: it misbehaves with no 400",
    "note": "Notes: advice, shown with --show-notes",
}
LANGUAGES = {".py": "python", ".md": "markdown", ".txt": "text"}
WIDEST_PROSE = 100
NARROWEST_SUMMARY = 35


def page(rule: Rule) -> str:
    """A rule's page, in Markdown."""
    suffix = PurePosixPath(rule.example_path).suffix
    language = LANGUAGES.get(suffix, suffix.removeprefix("."))
    can_hold = rule.holds or rule.severity == "error"
    holds = " Left unfixed, it holds its group on the old model." if can_hold else ""
    parts = [
        f"# {rule.name} ({rule.code})",
        f"{rule.summary.rstrip('.')}.",
        f"Severity: {rule.severity}.{holds}",
        rule.explanation.strip(),
    ]
    if rule.api_error:
        parts += ["## The API's error", f"> {rule.api_error}"]
    parts += [
        "## Example",
        f"```{language}\n{rule.bad.strip()}\n```",
        "Use instead:",
        f"```{language}\n{rule.good.strip()}\n```",
        "## Source",
        f"<{rule.source}>",
    ]
    return "\n\n".join(parts) + "\n"


def write_page(rule: Rule, stream: TextIO) -> None:
    terminal = Terminal(stream)
    if terminal.columns is None:
        stream.write(page(rule))
        return
    from rich.markdown import Markdown

    rendered = Markdown(page(rule), code_theme="ansi_dark")
    terminal.print(rendered, width=min(terminal.columns, WIDEST_PROSE))


def write_index(rules: Sequence[Rule], stream: TextIO) -> None:
    terminal = Terminal(stream)
    letters = max(len(rule.name) for rule in rules)
    lines = []
    for severity, heading in HEADINGS.items():
        lines += terminal.hang(Text(), Text(heading, SEVERITY_STYLES[severity]))
        for rule in (rule for rule in rules if rule.severity == severity):
            lead = Text.assemble(f"  {rule.code}  ", (f"{rule.name:<{letters}}", "bold"), "  ")
            if terminal.columns and terminal.columns - lead.cell_len < NARROWEST_SUMMARY:
                lines.append(lead)
                lead = Text("    ")
            lines += terminal.hang(lead, Text(rule.summary))
        lines.append(Text())
    terminal.show([*lines, Text("`opus-migrate rule NAME` explains one.")])
