"""Bounds a list that grows on every call, as a log does, without losing a kind of entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from opus_migrate.lint.tracer.values import (
    MAX_ALTERNATIVES,
    Const,
    Container,
    Item,
    Value,
    children,
)


def thinned(items: list[Item]) -> list[Item]:
    """Of the many items that one piece of code made, the first and the last stand for all."""
    if len(items) <= MAX_ALTERNATIVES:
        return items
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        alike[frozenset(map(_kind, item.values))].append(position)
    kept = {position for positions in alike.values() for position in (positions[0], positions[-1])}
    return [items[position] for position in sorted(kept)]


def _kind(value: Value) -> Hashable:
    thing = value.thing
    if isinstance(thing, Container):
        return thing.site.node, frozenset(
            v.literal for v in children(thing) if type(v.literal) is str
        )
    return value.origin.node, repr(thing.value) if isinstance(thing, Const) else None
