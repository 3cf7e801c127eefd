"""What a rule is, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from opus_migrate.lint.files.source import Site, Span

if TYPE_CHECKING:
    from opus_migrate.lint.program import Program
    from opus_migrate.lint.request import Request
    from opus_migrate.rules.changes import Change

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Fault(NamedTuple):
    """What a rule's check yields."""

    span: Span
    message: str
    request: Request | None = None
    fix: str | None = None  # In words: what `fix` does or, with no change, what a person must do.
    change: Change | None = None
    related: tuple[Span, ...] = ()
    severity: Severity | None = None  # Where it is less certain than its rule's.


class Rule(NamedTuple):
    """A rule's file defines one, as `RULE`. `opus-migrate rule`, the docs and tests read it."""

    code: str
    name: str
    severity: Severity
    summary: str  # One line.
    explanation: str  # Markdown, under the headings "What it does", "Why" and "Fix".
    check: Callable[[Program], Iterable[Fault]]
    bad: str  # A file that the rule reports.
    good: str  # The same file, mended.
    source: str  # The official page.
    api_error: str | None = None
    holds: bool = (
        False  # Left unfixed, this warning keeps its group on the old model, as errors do.
    )
    example_path: str = "main.py"


class Finding(NamedTuple):
    """The faults of one rule at one place, over every request that they affect."""

    rule: Rule
    severity: Severity
    message: str
    span: Span
    related: tuple[Span, ...]
    fix: str | None
    faults: tuple[Fault, ...]
    model_ids: frozenset[Site]

    def __hash__(self) -> int:
        return hash((self.rule.code, self.span))  # A change may hold a dictionary.

    @property
    def holds(self) -> bool:
        """Whether, left unfixed, it keeps its group on the old model."""
        return self.severity == "error" or (self.severity == "warning" and self.rule.holds)

    @property
    def fixable(self) -> bool:
        return all(fault.change is not None for fault in self.faults)
