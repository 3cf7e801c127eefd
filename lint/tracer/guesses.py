"""Ties together the tests and lookups of one unknown value, so that their outcomes agree."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer.paths import Guard
from opus_migrate.lint.tracer.values import Opaque, Thing, Value

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def _subject(unknown: Value) -> Thing:
    """An enum's member stands for its value."""
    thing = unknown.thing
    return (
        thing.base if isinstance(thing, Opaque) and thing.base and thing.name == "value" else thing
    )


def _literal(t: Tracer, unknown: Value, names: frozenset[Hashable]) -> int:
    guesses = t.guesses.setdefault(_subject(unknown), {})
    if names not in guesses:
        guesses[names] = next(t.clock)
    t.tested[guesses[names]] = [unknown]
    return guesses[names]


def is_among(t: Tracer, unknown: Value, constants: Iterable[Hashable]) -> tuple[Guard, Guard]:
    """What holds if the value is one of these constants, and what holds if it is not."""
    names = frozenset(constants)
    _literal(t, unknown, names)
    guesses = t.guesses[_subject(unknown)].items()
    implied = (literal for other, literal in guesses if names <= other)
    excluded = (-literal for other, literal in guesses if names.isdisjoint(other))
    narrower = (-literal for other, literal in guesses if other <= names)
    return frozenset((*implied, *excluded)), frozenset(narrower)


def is_each(t: Tracer, unknown: Value, constants: list[Hashable]) -> tuple[list[Guard], Guard]:
    """What holds if the value is each of these constants in turn, and if it is none of them."""
    literals = [_literal(t, unknown, frozenset([name])) for name in constants]
    each = [is_among(t, unknown, [name])[0] for name in constants]
    return each, frozenset(-literal for literal in literals)
