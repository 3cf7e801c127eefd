"""What the built-in functions do to traced values."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import (
    access,
    conditions,
    constants,
    containers,
    picks,
    replies,
    statements,
)
from opus_migrate.lint.tracer.known_calls import handles
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    Args,
    Item,
    Opaque,
    Seq,
    Value,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def _callee(node: ast.AST) -> str:
    return str(getattr(getattr(node, "func", None), "id", ""))


def string_method(t: Tracer, text: Value, name: str, args: Args, node: ast.AST) -> Values:
    if name in ("startswith", "endswith"):
        return conditions.affix(t, text, name, args.get(0), node)
    if name in constants.STRING_METHODS:
        operands = [[text], *args.positional]
        return constants.fold(t, lambda s, *a: getattr(s, name)(*a), operands, node, "str", True)
    if name == "format" and getattr(text.thing, "model", None) is None and "claude" in text.literal:
        return constants.fold(t, str.format, [[text], *args.positional], node, "str")
    return t.unknown(node, [text, *args.values], "str")


@handles("int", "float", "str", "bool")
def _convert(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    name = _callee(node)
    convert = {"int": int, "float": float, "str": str, "bool": bool}.get(name)
    given = args.get(0)
    if not convert or not given:
        return None
    if name == "str" and all(getattr(value.thing, "role", "") == "name" for value in given):
        return given
    replies.record_each(t, "escape", given, node, name)
    return t.when_needed(
        node, given, lambda: constants.fold(t, convert, [t.force(given)], node, name, True)
    )


@handles("min", "max")
def _extreme(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    if len(args.positional) < 2:
        return picks.any_item(t, args, node)
    pick = max if _callee(node) == "max" else min

    def compute() -> Values:
        groups = [t.force(group)[:4] for group in args.positional[:3]]
        found = []
        for values, when in constants.combinations(groups):
            numbers = [value for value in values if isinstance(value.literal, int | float)]
            best = pick(numbers, key=lambda value: value.literal, default=None)
            # An upper bound is known even if the other operand is not.
            known = best and (len(numbers) == len(values) or pick is min)
            found.append((best if best and known else t.unknown(node, values)[0]).under(when))
        return found

    return t.when_needed(node, args.values, compute)


@handles("len")
def _length(t: Tracer, args: Args, node: ast.AST) -> Values:
    replies.record_each(t, "test", args.get(0), node)
    size = Opaque("?", [value for value in args.get(0) if isinstance(value.thing, Opaque)])
    size.serial = sum(len(v.thing.items) for v in args.get(0) if isinstance(v.thing, Seq))
    return [t.value(size, node)]


@handles(
    "dict",
    "collections.OrderedDict",
    "types.SimpleNamespace",
    "types.MappingProxyType",
    "frozendict.frozendict",
    "immutabledict.immutabledict",
)
def _dictionary(t: Tracer, args: Args, node: ast.AST) -> Values:
    given = args.get(0)
    if not given:
        return [t.value(args.keywords, node)]
    if not args.keywords.entries and all(isinstance(value.thing, Part) for value in given):
        return replies.plain(given)
    mapping = t.mapping(node)
    is_listed = all(isinstance(value.thing, Seq) for value in given)
    if is_listed and (picks.holds_models(given) or t.matters(given, 3)):
        for pair in (value.thing for value in t.elements(given, node)):
            if isinstance(pair, Seq) and len(pair.items) == 2:
                containers.define(t, mapping, pair.items[0].values, pair.items[1].values)
            else:
                mapping.unknown += t.unknown(node)
        given = []
    for values in (given, [t.value(args.keywords, node)]):
        containers.spread(t, mapping, values, node)
    return [t.value(mapping, node)]


@handles("collections.defaultdict")
def _default_dictionary(t: Tracer, args: Args, node: ast.AST) -> Values:
    mapping = t.mapping(node)
    mapping.unknown = t.force(t.apply(args.get(0), [], node))
    return [t.value(mapping, node)]


@handles("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "collections.deque")
def _sequence(t: Tracer, args: Args, node: ast.AST) -> Values:
    given = args.get(0, "iterable")
    is_reply = all(getattr(value.thing, "role", "") in ("content", "stream") for value in given)
    if given and is_reply and _callee(node) != "reversed":
        return given

    def compute() -> Values:
        seq = Seq(t.site(node), t.path.guard, [])
        containers.absorb(t, seq, t.force(given), node)
        if _callee(node) == "reversed":
            seq.items.reverse()
        seq.is_shuffled = _callee(node) == "sorted" and picks.holds_models(given)
        seq.bounded = any(value.literal is not None for value in args.get(1, "maxlen"))
        return [t.value(seq, node)]

    return t.when_needed(node, given, compute)


@handles("enumerate", "zip")
def _paired(t: Tracer, args: Args, node: ast.AST) -> Values:
    counts = _callee(node) == "enumerate"

    def compute() -> Values:
        columns = [t.items(t.force(v), node) for v in args.positional[: 1 if counts else None]]
        if all(isinstance(v.thing, Opaque) for c in columns for i in c for v in i.values):
            return t.unknown(node, args.values)
        rows = []
        for index, item in enumerate(sorted(columns, key=len)[-1]):
            cells = [Item(c[min(index, len(c) - 1)].values if c else []) for c in columns]
            number = Opaque()
            number.serial = index + 1
            cells[:0] = [Item([t.value(number, node)])] if counts else []
            rows.append(Item(t.sequence(cells, node), item.when))
        made = t.sequence(rows, node)
        seq = made[0].expect(Seq)
        containers.inherit(seq, t.force(args.get(0)))
        return made

    return t.when_needed(node, args.values, compute)


@handles("map", "filter")
def _mapped(t: Tracer, args: Args, node: ast.AST) -> Values:
    keeps = _callee(node) == "filter"
    function, found = args.get(0), []
    for item in statements.rounds(t, t.force(args.get(1)), node):
        with t.within(t.frame, t.optional(item.when)):
            is_none = all(value.literal is None for value in function)
            result = item.values if is_none else t.force(t.apply(function, [item.values], node))
            if not keeps or conditions.assume(t, result, node):
                found.append(Item(item.values if keeps else result, t.path.guard))
    return t.sequence(found, node)


@handles("next", "anext")
def _first(t: Tracer, args: Args, node: ast.AST) -> Values:
    found = access.subscript(t, args.get(0), t.constant(0, node), node)
    seqs = [value.thing for value in args.get(0) if isinstance(value.thing, Seq)]
    if seqs and not any(seq.items for seq in seqs):
        return args.get(1)
    extras = [item.when - t.path.guard for seq in seqs for item in seq.items]
    none = frozenset(-next(iter(extra)) for extra in extras if len(extra) == 1)
    return found + [value.under(none) for value in args.get(1) if all(extras)]


@handles("any")
def _any(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    if len(args.get(0)) != 1 or not isinstance(args.get(0)[0].thing, Seq):
        return None
    found, base = [], t.path
    for item in t.items(args.get(0), node):
        outcome = [value.under(item.when) for value in t.possible(item.values)]
        if extra := item.when - t.path.guard:
            absent = frozenset([-next(iter(extra))]) if len(extra) == 1 else frozenset()
            outcome.append(t.constant(False, node)[0].under(absent))
        yes, no = conditions.split(t, outcome, node)
        found += [t.constant(True, node)[0].under(yes.guard)] if yes else []
        if not no:
            break
        t.path = no
    else:
        found.append(t.constant(False, node)[0].under(t.path.guard))
    t.path = base
    return found
