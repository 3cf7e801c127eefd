"""What a format is given to write."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.reports.rows import row_in
from opus_migrate.reports.text import relative_to
from opus_migrate.rules.rule import SEVERITIES

if TYPE_CHECKING:
    from opus_migrate.codemods.migration import Migration
    from opus_migrate.lint.files.source import Span
    from opus_migrate.rules.analysis import Analysis
    from opus_migrate.rules.rule import Finding


class Report(NamedTuple):
    analysis: Analysis  # Of the files as they are on disk.
    findings: tuple[Finding, ...]  # After `fix`, those that are left.
    root: Path
    show_notes: bool = False
    quiet: bool = False
    migration: Migration | None = None
    is_preview: bool = False  # The migration was printed as a patch, not written.
    on_disk: Mapping[Path, bytes] = {}  # What each file of the migration holds now.

    @property
    def shown(self) -> list[Finding]:
        """Errors first, and notes only on request."""
        shown = (f for f in self.findings if self.show_notes or f.severity != "note")
        return sorted(shown, key=lambda finding: SEVERITIES.index(finding.severity))

    @property
    def repository(self) -> Path:
        """The folder from which code hosts spell paths."""
        return self.root if (self.root / ".git").exists() else Path.cwd()

    def repository_path(self, path: Path) -> str:
        return relative_to(path, self.repository).as_posix()

    def row(self, span: Span) -> int:
        """A migration's spans come from versions of a file that may not be the one on disk."""
        return row_in(self.on_disk.get(span.source.path, span.source.data), span)


def by_rule(findings: list[Finding]) -> list[list[Finding]]:
    """Repeats of one rule at one severity, with errors first and then in the order of codes."""
    repeats: dict[tuple[int, str], list[Finding]] = {}
    for finding in findings:
        key = SEVERITIES.index(finding.severity), finding.rule.code
        repeats.setdefault(key, []).append(finding)
    return [repeats[key] for key in sorted(repeats)]


def key_related(finding: Finding) -> list[Span]:
    """One related place of each kind. A shared constant can reach hundreds of requests."""
    firsts: dict[str, Span] = {}
    for span in finding.related:
        firsts.setdefault(span.label, span)
    return list(firsts.values())


def headline(finding: Finding) -> str:
    """The message with what its span's label adds, for formats that draw no code."""
    label = finding.span.label
    is_new = label and label.lower() not in finding.message.lower()
    return f"{finding.message}: {label}" if is_new else finding.message


def advice(finding: Finding) -> str | None:
    """`fix:` for what the tool does, `help:` for what a person must do."""
    return finding.fix and f"{'fix' if finding.fixable else 'help'}: {finding.fix}"


def with_advice(finding: Finding) -> str:
    """Everything in one line, for formats that have a single field for words."""
    words = advice(finding)
    if not words:
        return headline(finding)
    return f"{headline(finding).rstrip('.')}. {words[0].upper()}{words[1:]}"
