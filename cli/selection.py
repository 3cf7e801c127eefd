"""Turns rule names, codes and code prefixes into the rules that they mean."""

from collections.abc import Iterable

from opus_migrate.errors import CommandError, unknown
from opus_migrate.rules.catalog import RULES

PREFIX = "OPM"

# Each rule's name, with how exactly it was picked: 0 by ALL, up to 3 by its own code or name.
Picks = dict[str, int]


def pick(selectors: Iterable[str]) -> Picks:
    picks: Picks = {}
    for selector in selectors:
        prefix = _code_prefix(selector)
        names = [rule.name for rule in RULES if rule.code.startswith(prefix)]
        if not names or not prefix.startswith(PREFIX):
            raise unknown_rule(selector)
        for name in names:
            picks[name] = max(picks.get(name, 0), len(prefix) - len(PREFIX))
    return picks


def unknown_rule(word: str) -> CommandError:
    is_code = any(map(str.isdigit, word))
    known = [rule.code if is_code else rule.name for rule in RULES]
    return CommandError(unknown("rule", word, known))


def combine(layers: Iterable[tuple[Picks | None, Picks]]) -> tuple[Picks | None, frozenset[str]]:
    """Resolve `select` and `ignore` pairs as ruff does: the later, then the more exact, wins."""
    selected: Picks | None = None
    ignored: set[str] = set()
    for select, ignore in layers:
        if select is not None:
            selected = select
            ignored -= select.keys()
        ignored |= {name for name in ignore if ignore[name] >= (select or {}).get(name, 0)}
    return selected, frozenset(ignored)


def asks_for_notes(selected: Picks | None) -> bool:
    return any(rule.severity == "note" and (selected or {}).get(rule.name) for rule in RULES)


def _code_prefix(selector: str) -> str:
    if selector == "ALL":
        return PREFIX
    return next((rule.code for rule in RULES if rule.name == selector), selector)
