"""Lists and dictionaries: how they are built, and a log of how they are changed."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import access, constants, logs, replies
from opus_migrate.lint.tracer.paths import ALWAYS, compatible
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Args,
    Const,
    Instance,
    Item,
    Mapping,
    Mutation,
    Opaque,
    Seq,
    Thing,
    Value,
    Values,
    merged,
    overwritten,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

MAX_ITEMS = 200
GROWS = frozenset({"append", "extend", "insert", "update", "setdefault", "pop"})
LIST_METHODS = frozenset({
    "append", "add", "extend", "insert", "appendleft", "pop", "popleft", "remove", "clear", "copy",
})  # fmt: skip
DICT_METHODS = frozenset(
    {"get", "pop", "setdefault", "update", "copy", "items", "keys", "values", "clear"}
)


def has_method(thing: Thing, name: str) -> bool:
    if isinstance(thing, Seq):
        return name in LIST_METHODS
    return type(thing) is Mapping and name in DICT_METHODS


def define(t: Tracer, mapping: Mapping, keys: Values, values: Values) -> None:
    """Add an entry to a dictionary that is still being built."""
    keys = t.force(keys)
    if len(keys) != 1 or not isinstance(keys[0].literal, str | int | float | None):
        mapping.unknown += values
        mapping.unknown_keys += keys
        return
    key = keys[0].literal
    if t.path.guard - mapping.guard:
        old = mapping.entries.get(key) or [keys[0].holding(ABSENT)]
        values = overwritten(old, values, t.path, mapping.guard)
    mapping.entries[key], mapping.keys[key] = values, keys[0]


def put(t: Tracer, mapping: Mapping, keys: Values, values: Values, node: ast.AST) -> None:
    key = keys[0].literal if len(keys) == 1 else ABSENT
    mapping.mutations.append(Mutation(next(t.clock), t.site(node), "set", tuple(values), key))
    if not isinstance(key, str | int | float | None):
        mapping.unknown = merged(mapping.unknown + [v for v in values if v.thing is not ABSENT])
        mapping.unknown_keys = merged(mapping.unknown_keys + keys)
        return
    old = mapping.entries.get(key) or [t.value(ABSENT, node)]
    mapping.entries[key] = overwritten(old, values, t.path, mapping.guard)
    mapping.keys.setdefault(key, keys[0])


def spread(t: Tracer, into: Mapping, values: Values, node: ast.AST) -> None:
    """`**values`. Each entry keeps the place where it was written."""
    values = t.possible(t.force(values))
    replies.record_each(t, "spread", values, node)
    tables = [(value, value.thing) for value in values if isinstance(value.thing, Mapping)]
    others = [value for value in values if not isinstance(value.thing, Mapping)]
    into.unknown += [value for value in others if not isinstance(value.thing, Const)]
    for key in dict.fromkeys(key for _, table in tables for key in table.entries):
        given = [value.holding(ABSENT) for value in others]
        for value, table in tables:
            entries = t.possible(table.entries.get(key, [value.holding(ABSENT)]))
            given += [e.under(value.when) for e in entries if compatible(e.when, value.when)]
            if key in table.keys:
                into.keys[key] = table.keys[key]
        old = into.entries.get(key)
        into.entries[key] = merged([
            kept
            for value in given
            for kept in (
                [v.under(value.when) for v in old if compatible(v.when, value.when)]
                if old and value.thing is ABSENT
                else [value]
            )
        ])  # fmt: skip
        if key == "model":
            into.entries[key] = t.distinct(into.entries[key])
    into.unknown += [held.under(value.when) for value, table in tables for held in table.unknown]


def copied(t: Tracer, value: Value, node: ast.AST, depth: int = 0) -> Value:
    thing = value.thing

    def inner(values: Values) -> Values:
        return [copied(t, v, node, depth - 1) for v in values] if depth else list(values)

    if thing in t.enum_members:
        return value
    if isinstance(thing, Seq):
        seq = Seq(
            thing.site, t.path.guard, [Item(inner(v), w - thing.guard) for v, w in thing.items]
        )
        inherit(seq, [value])
        return value.holding(seq)
    if isinstance(thing, Mapping):
        mapping = (
            Instance(thing.cls, thing.site, t.path.guard)
            if isinstance(thing, Instance)
            else Mapping(thing.site, t.path.guard, thing.loops)
        )
        mapping.entries = {key: inner(values) for key, values in thing.entries.items()}
        mapping.keys, mapping.unknown = dict(thing.keys), list(thing.unknown)
        return value.holding(mapping)
    return value


def entries(t: Tracer, mapping: Mapping, view: str, node: ast.AST) -> list[Item]:
    found = []
    for name, values in mapping.entries.items():
        key = [mapping.keys[name]] if name in mapping.keys else t.constant(name, node)
        present = t.possible(mapping.get(name))
        pair = t.sequence([Item(key), Item(present)], node)
        when = ALWAYS if len(mapping.get(name)) == len(values) else t.maybe()
        if present:
            found.append(Item({"keys": key, "values": present}.get(view, pair), when))
    if mapping.unknown:
        key = mapping.unknown_keys or t.unknown(node, mapping.unknown)
        pair = t.sequence([Item(key), Item(mapping.unknown)], node)
        found.append(Item({"keys": key, "values": mapping.unknown}.get(view, pair), t.maybe()))
    return found


def dict_method(t: Tracer, base: Value, name: str, args: Args, node: ast.AST) -> Values:
    mapping = base.expect(Mapping)
    if name == "copy":
        return [copied(t, base, node)]
    if name in ("items", "keys", "values"):
        return t.sequence(entries(t, mapping, name, node), node)
    if name in ("update", "clear"):
        given = t.mapping(node)
        for values in (*args.positional, [t.value(args.keywords, node)]):
            spread(t, given, values, node)
        for key in list(mapping.entries if name == "clear" else given.entries):
            new = given.get(key) or [t.value(ABSENT, node)]
            sure = name == "clear" or len(new) == len(given.entries[key])
            when = frozenset.intersection(*(value.when for value in new))
            with t.within(t.frame, t.path if sure else t.optional(when | t.maybe())):
                put(t, mapping, [given.keys.get(key) or t.constant(key, node)[0]], new, node)
        mapping.unknown += given.unknown
        return t.constant(None, node)
    is_wanted = t.matters([base]) or t.matters(list(mapping.keys.values()), 0)
    keys = t.force(args.get(0)) if is_wanted else args.get(0)
    default = t.possible(args.get(1, "default")) or t.constant(None, node)
    found = [
        result.under(key.when | value.when)
        for key in keys
        for value in t.possible(access.lookup(t, base, key, node, lenient=True))
        for result in (default if value.thing is ABSENT else [value])
        if compatible(result.when, key.when)
    ]
    if name == "pop" and any(key.literal in mapping.entries for key in keys if key.literal != []):
        put(t, mapping, keys, [t.value(ABSENT, node)], node)
    elif name == "setdefault" and len(keys) == 1 and isinstance(keys[0].literal, str):
        mapping.entries[keys[0].literal] = overwritten(
            mapping.entries.get(keys[0].literal) or [t.value(ABSENT, node)],
            [value for value in found if not isinstance(value.thing, Opaque)] or found,
            t.path,
            mapping.guard,
        )
    elif name == "setdefault":
        mapping.unknown = merged(mapping.unknown + default)
    return merged(found)


def inherit(seq: Seq, sources: Values) -> None:
    for value in sources:
        if isinstance(value.thing, Seq):
            known = {mutation.time for mutation in seq.mutations}
            cuts = (
                m
                for m in value.thing.mutations
                if m.kind not in ("append", "pop") and m.time not in known
            )
            seq.mutations += list(cuts)[-MAX_ITEMS:]
            seq.ordered &= value.thing.ordered


def absorb(t: Tracer, seq: Seq, values: Values, node: ast.AST) -> None:
    inherit(seq, values)
    extra = t.path.guard - seq.guard
    added = logs.thinned(t.items(values, node))
    seq.items += [Item(item.values, item.when | extra) for item in added]
    seq.ordered &= not any(isinstance(value.thing, Opaque) for value in values)
    del seq.items[MAX_ITEMS // 2 : -MAX_ITEMS // 2]


def concatenated(t: Tracer, left: Values, right: Values, node: ast.AST) -> Values:
    if len(left) * len(right) > 8:
        pairs = [([left, right], ALWAYS)]
    else:
        pairs = [([[a], [b]], when) for (a, b), when in constants.combinations([left, right])]
    found = []
    for operands, when in pairs:
        seq = Seq(t.site(node), t.path.guard, [])
        for operand in operands:
            absorb(t, seq, operand, node)
        found.append(t.value(seq, node).under(when))
    return found


def _present(t: Tracer, seq: Seq) -> list[Item]:
    return [item for item in seq.items if t.path.denied.isdisjoint(item.when)]


def _is_sure(t: Tracer, seq: Seq, item: Item) -> bool:
    return item.when <= t.path.guard | seq.guard


def element(t: Tracer, seq: Seq, index: object, node: ast.AST) -> Values:
    """The items that can be at this index, given those that may be missing."""
    items = _present(t, seq)
    if not isinstance(index, int) or seq.is_shuffled or (not seq.ordered and index not in (0, -1)):
        return t.choice(merged([value for item in items for value in item.values]))
    wanted = index if index >= 0 else -index - 1
    found, sure = [], 0
    for position, item in enumerate(items if index >= 0 else reversed(items)):
        if position >= wanted:
            found += [value.under(item.when) for value in item.values]
        sure += _is_sure(t, seq, item)
        if sure > wanted:
            break
    return found or t.unknown(node)


def _log(t: Tracer, seq: Seq, kind: str, node: ast.AST, written: Values | None = None) -> None:
    seq.mutations.append(Mutation(next(t.clock), t.site(node), kind, tuple(written or ())))


def _drop(t: Tracer, seq: Seq, doomed: list[Item]) -> None:
    """Take items out on this path. They stay on the paths that do not come here."""
    kept = []
    for item in seq.items:
        if not any(item is other for other in doomed):
            kept.append(item)
        elif ways := t.path.escapes(item.when | seq.guard, local=False):
            kept.append(Item(item.values, item.when | frozenset.intersection(*ways) | t.maybe()))
    seq.items = kept


def sliced(t: Tracer, values: Values, bounds: list[Values], node: ast.Subscript) -> Values:
    lower, upper = (
        (ends[0].literal if len(ends) == 1 else ABSENT) if ends else None for ends in bounds
    )
    found = []
    for value in values:
        thing = value.thing
        if isinstance(thing, Seq):
            seq = Seq(t.site(node), t.path.guard, [])
            absorb(t, seq, [value], node)
            replies.record_each(t, "cut", seq.values, node)
            _cut(t, seq, lower, upper, node)
            found.append(t.value(seq, node).under(value.when))
        elif isinstance(thing, Part) and thing.role in ("content", "wrapper"):
            found += t.hop([value], node)
        elif isinstance(thing, Const) and ABSENT not in (lower, upper):
            found += constants.fold(t, lambda text: text[lower:upper], [[value]], node)
        else:
            inputs = [value, *bounds[0], *bounds[1]]
            is_window = lower is ABSENT or (isinstance(lower, int) and lower < -1)
            cut = Opaque("?window" if is_window else "?", inputs, getattr(thing, "type_name", ""))
            found.append(t.value(cut, node))
    return found


def _cut(t: Tracer, seq: Seq, lower: object, upper: object, node: ast.AST) -> None:
    """Slice in place. An end that moves as the list grows leaves each item merely possible."""
    size = Opaque()
    size.serial = len(seq.items)
    if lower == 1 and upper is not None:  # The middle, which a few rounds do not fill.
        lower, upper, seq.items = None, ABSENT, seq.items[1:]
    if isinstance(upper, int) and upper >= -1:
        seq.items = seq.items[:upper]
    elif upper is not None:
        for index, item in enumerate(seq.items):
            t.tested[literal := next(t.clock)] = [t.value(size, node)]
            seq.items[index] = Item(item.values, item.when | {literal})
    if isinstance(lower, int) and (lower == -1 or 0 <= lower <= 1):
        seq.items = seq.items[lower:]
    elif lower is not None:
        _log(t, seq, "window", node)
        seq.ordered = False


def replace_slice(t: Tracer, holders: Values, values: Values, node: ast.Subscript) -> None:
    bounds = node.slice
    assert isinstance(bounds, ast.Slice)
    for seq in (holder.thing for holder in holders if isinstance(holder.thing, Seq)):
        new = Seq(t.site(node), t.path.guard, [])
        absorb(t, new, t.force(values), node)
        if bounds.upper is None:  # Cutting the newest turns leaves a valid prefix.
            start = getattr(bounds.lower, "value", None) if bounds.lower else 0
            if isinstance(start, int):
                _drop(t, seq, seq.items[start:])
        else:
            _log(t, seq, "delete", node)
        absorb(t, seq, [t.value(new, node)], node)


def replace_item(t: Tracer, seq: Seq, index: object, values: Values, node: ast.AST) -> None:
    present = _present(t, seq)
    if not present:
        seq.items.append(Item(values, t.path.guard))
        return
    if index not in (0, -1):
        _log(t, seq, "replace", node, values)
    old = present[0 if index == 0 else -1]
    path = t.path if index in (0, -1) else t.optional(t.maybe())
    new = Item(overwritten(old.values, values, path, old.when | seq.guard), old.when)
    seq.items = [new if item is old else item for item in seq.items]


def list_method(t: Tracer, base: Value, name: str, args: Args, node: ast.AST) -> Values:
    seq = base.expect(Seq)
    given = args.positional[-1] if args.positional else []
    if name == "copy":
        return [copied(t, base, node)]
    if name in ("append", "add", "extend"):
        if name == "extend":
            absorb(t, seq, t.force(given), node)
        elif len(seq.items) < MAX_ITEMS:
            seq.items.append(Item(given, t.path.guard))
        replies.note_stored(t, seq, given, node)
        _log(t, seq, "append", node, given)
        if seq.bounded:
            seq.mutations.append(Mutation(next(t.clock), seq.site, "bounded"))
    elif name in ("insert", "appendleft"):
        seq.items.insert(0, Item(given, t.path.guard))
        _log(t, seq, "insert", node, given)
    elif name == "clear":
        _drop(t, seq, seq.items)
    else:
        index = 0 if name == "popleft" else given[0].literal if given else -1
        is_queue = t.loops and any(getattr(value.thing, "model", None) for value in seq.values)
        taken = element(t, seq, None if is_queue else index, node)
        if index == -1:
            _drop(t, seq, _present(t, seq)[-1:])
            _log(t, seq, "pop", node)
        else:
            _log(t, seq, "delete", node)
        return taken
    return t.constant(None, node)
