"""Which versions of a package a requirement lets in."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.lint.files.source import Span

if TYPE_CHECKING:
    from packaging.version import Version

_CLAUSE = re.compile(r"(===?|~=|!=|<=?|>=?|\^|~)?\s*v?(\d[\w.!+-]*?)(\.\*)?(?![\w.!+*-])")
_NO_CEILING = "999999!0"


def _version(text: str) -> Version:
    from packaging.version import Version

    return Version(text)


class _Range(NamedTuple):
    floor: Version
    ceiling: tuple[Version, bool]  # With whether that version itself is let in.


def _after(release: tuple[int, ...]) -> tuple[Version, bool]:
    """The ceiling of all versions that start with these numbers."""
    return _version(".".join(map(str, (*release[:-1], release[-1] + 1)))), False


def _clause(operator: str, version: Version, has_wildcard: bool) -> _Range:
    lowest, no_ceiling, release = _version("0"), (_version(_NO_CEILING), True), version.release
    match operator:
        case "!=":
            return _Range(lowest, no_ceiling)
        case "<" | "<=":
            return _Range(lowest, (version, operator == "<="))
        case ">" | ">=":
            return _Range(version, no_ceiling)
        case "~=":
            return _Range(version, _after(release[:-1] or release))
        case "~":
            return _Range(version, _after(release[:2]))
        case "^":
            kept = next((n for n, part in enumerate(release, 1) if part), len(release))
            return _Range(version, _after(release[:kept]))
    return _Range(version, _after(release) if has_wildcard else (version, True))


def _range(text: str) -> _Range:
    """The range that clauses joined by "and" leave. What is not a version limits nothing."""
    from packaging.version import InvalidVersion

    ranges = [_clause(">=", _version("0"), False)]
    for operator, version, wildcard in _CLAUSE.findall(text):
        try:
            ranges.append(_clause(operator, _version(version), bool(wildcard)))
        except InvalidVersion:
            continue
    return _Range(max(one.floor for one in ranges), min(one.ceiling for one in ranges))


class Limit(NamedTuple):
    span: Span
    text: str  # As PEP 440 or Poetry spell it. Empty if any version will do.

    @property
    def floor(self) -> Version:
        return min(_range(choice).floor for choice in self.text.split("||"))

    @property
    def ceiling(self) -> tuple[Version, bool]:
        return max(_range(choice).ceiling for choice in self.text.split("||"))

    def allows(self, version: str) -> bool:
        """Whether that version, or a later one, can be installed."""
        return self.ceiling >= (_version(version), True)

    def floor_below(self, version: str) -> bool:
        """Whether a version before that one can be installed."""
        return self.floor < _version(version)
