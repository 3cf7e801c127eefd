"""Says whether two values put the same thing on the wire, as far as thinking blocks care."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Const,
    Instance,
    Item,
    Lazy,
    Mapping,
    Opaque,
    Seq,
    Thing,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

NOTHING = 0


def fingerprint(t: Tracer, values: Values, depth: int = 10) -> int:
    """Equal for equal values. Alternatives count with the tests that choose between them."""
    # What was printed while it was lazy keeps that print, though it may have been worked out since.
    values = [
        v for value in values for v in ([value] if value.thing in t.prints else t.force([value], 0))
    ]
    prints = {_of(t, value.thing, depth) for value in values} or {NOTHING}
    if len(prints) == 1:
        return prints.pop()
    whens = [value.when for value in values]
    deciding = frozenset.union(*whens) - frozenset.intersection(*whens)
    return hash((frozenset(prints), _tests(t, deciding, depth)))


def _tests(t: Tracer, literals: frozenset[int], depth: int) -> frozenset[int]:
    depth = min(depth - 1, 3)
    tested = {abs(literal) for literal in literals if abs(literal) in t.tested and depth >= 0}
    for literal in tested:  # Tests depend on other tests, many times over.
        if (literal, depth) not in t.test_prints:
            t.test_prints[literal, depth] = fingerprint(t, t.tested[literal], depth)
    return frozenset(t.test_prints[literal, depth] for literal in tested)


def _of(t: Tracer, thing: Thing, depth: int) -> int:
    if thing is ABSENT or depth <= 0:
        return NOTHING
    if isinstance(thing, Const):
        return hash(repr(thing.value)) if thing.value is not None else NOTHING
    if isinstance(thing, Part):
        return hash((thing.call.time, thing.role, thing.kind))
    if isinstance(thing, Opaque):
        if thing.fingerprint is None:
            thing.fingerprint = NOTHING
            inputs = frozenset(fingerprint(t, [value], depth - 1) for value in thing.inputs[:40])
            thing.fingerprint = hash((thing.path, thing.serial, inputs))
        return thing.fingerprint
    if isinstance(thing, Lazy):
        if thing not in t.prints:
            t.prints[thing] = hash(
                frozenset(fingerprint(t, [v], min(depth - 1, 3)) for v in thing.inputs)
            )
        return t.prints[thing]
    if isinstance(thing, Instance):
        return hash(thing.cls.node)
    if isinstance(thing, Mapping):
        if thing.literal("type") == "text":  # A plain string is sent as one text block.
            return fingerprint(t, thing.get("text"), depth)
        entries = [(k, v) for k, v in list(thing.entries.items()) if k != "cache_control"]
        prints = frozenset((key, fingerprint(t, values, depth - 1)) for key, values in entries)
        spread = fingerprint(t, thing.unknown, depth - 1)
        return hash((prints, spread)) if prints or not spread else spread
    if isinstance(thing, Seq):
        items = [item for item in thing.items if not _is_beside_prefix(item)]
        parts = [fingerprint(t, item.values, depth - 1) for item in items]
        return parts[0] if len(parts) == 1 else hash(tuple(parts)) if parts else NOTHING
    return hash(getattr(thing, "node", type(thing)))


def _is_beside_prefix(item: Item) -> bool:
    """Thinking blocks and cache points are no part of the prefix that a later block is bound to."""
    return all(
        getattr(value.thing, "kind", "") == "thinking"
        or (isinstance(value.thing, Mapping) and "cachePoint" in value.thing.entries)
        for value in item.values
    )
