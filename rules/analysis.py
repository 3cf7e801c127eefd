"""The result of checking a project."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.models import Model, ModelId
from opus_migrate.rules.rule import Finding

if TYPE_CHECKING:
    from opus_migrate.lint.program import Program


class Group(NamedTuple):
    """Old model IDs that share requests. They migrate together or not at all."""

    ids: dict[Site, ModelId]
    requests: tuple[Span, ...]
    findings: tuple[Finding, ...]

    @property
    def blockers(self) -> list[Finding]:
        """Findings that hold the group and that `fix` has no rewrite for."""
        return [finding for finding in self.findings if finding.holds and not finding.fixable]


class Tally(NamedTuple):
    """The requests within the given paths. A call that serves two models counts for each."""

    to_migrate: tuple[Span, ...]
    on_target: tuple[Span, ...]
    other_models: tuple[Span, ...]  # Pinned requests too.
    unresolved: tuple[Span, ...]


class Analysis(NamedTuple):
    program: Program
    target: Model
    findings: tuple[Finding, ...]  # Selected and within the given paths; errors first.
    groups: tuple[Group, ...]
    tally: Tally
    files: int  # How many files lie within the given paths.
