"""Decides tests, narrows the path by them, and records those that depend on a model ID."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from opus_migrate.lint.files.signatures import default_of
from opus_migrate.lint.tracer import constants, guesses, replies
from opus_migrate.lint.tracer.paths import ALWAYS, MIGRATED, Branch, Guard
from opus_migrate.lint.tracer.records import Gate
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Const,
    Instance,
    Lazy,
    Mapping,
    Opaque,
    Seq,
    Thing,
    Value,
    Values,
    children,
    is_sentinel,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

VENDOR_WORDS = frozenset({"anthropic", "anthropic.", "anthropic/", "claude", "claude-"})
MAX_CASES = 16
Outcome = tuple[bool | None, Guard]
ORDERINGS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def truth(t: Tracer, value: Value) -> bool | None:
    """An empty container is not called false, because code out of view may fill it."""
    thing = value.thing
    if isinstance(thing, Const):
        return bool(thing.value)
    if isinstance(thing, Seq):
        return any(item.when <= t.path.guard | thing.guard for item in thing.items) or None
    if type(thing) is Mapping:
        sure = (all(v.thing is not ABSENT for v in values) for values in thing.entries.values())
        return any(sure) or None
    if isinstance(thing, Part):
        return thing.role in ("message", "block", "event", "delta") or None
    if isinstance(thing, Opaque):
        return _is_given_model(value) or None
    return None if isinstance(thing, Lazy) else True


def _is_given_model(value: Value) -> bool:
    """Whether a caller's own model fills an optional parameter, whose fallback is for others."""
    if not getattr(value.thing, "is_model", False):
        return False
    passed = (
        h.site for h in value.trail() if isinstance(h.node, ast.arg) and h.site != value.origin
    )
    return any(default_of(parameter) == "None" for parameter in passed)


def known_as(value: Value, result: bool) -> Value:
    """What `and` or `or` gives when it stops at this value."""
    if not result:
        return value if isinstance(value.thing, Const) else value.holding(Const(False))
    return value


def split(t: Tracer, values: Values, node: ast.AST) -> tuple[Branch | None, Branch | None]:
    """The paths on which a test is true and false; None where it cannot be."""
    replies.record_each(t, "test", values, node)
    outcomes = [outcome for value in values for outcome in _outcomes(t, value)]
    outcomes = [outcome for outcome in outcomes if t.path.denied.isdisjoint(outcome[1])]
    sides = [
        [when for result, when in outcomes if result in (None, side)] for side in (True, False)
    ]
    if outcomes and not all(sides):
        return (t.path, None) if sides[0] else (None, t.path)
    literal = fresh = next(t.clock)
    if values and all(isinstance(value.thing, Const) or _is_fixed(value) for value in values):
        # The same test of the same values has the same outcome.
        literal = t.key_literals.setdefault(tuple(value.thing for value in values), literal)
        if literal in t.path.guard or literal in t.path.denied:
            return (t.path, None) if literal in t.path.guard else (None, t.path)
    t.tested[literal] = values
    for own, whens in zip((literal, -literal), sides, strict=True):
        ways = {when - t.path.guard for when in whens} if len(whens) <= MAX_CASES else {ALWAYS}
        if literal == fresh and len(ways) > 1 and ALWAYS not in ways:
            t.cases[own] = ways
        else:
            t.cases.pop(own, None)
    yes, no = (
        (frozenset.intersection(*whens) - t.path.guard if whens else ALWAYS) | {own}
        for whens, own in zip(sides, (literal, -literal), strict=True)
    )
    return Branch(t.path, yes, no), Branch(t.path, no, yes)


def _is_fixed(value: Value) -> bool:
    """Whether this unknown stays the same while the code runs: a parameter, option or variable."""
    path = getattr(value.thing, "path", "")
    is_list = getattr(value.thing, "type_name", "") in ("list", "dict")
    is_setting = path in ("?parameter", "?option") or path.startswith("?env ")
    return not is_list and (is_setting or path.endswith((".model", ".model_id", ".model_name")))


def _outcomes(t: Tracer, value: Value) -> list[Outcome]:
    result = truth(t, value)
    if result is None and isinstance(value.thing, Seq) and value.thing.items:
        # A list of a reply's tool calls is full exactly when the reply has some.
        extras = [item.when - t.path.guard - value.thing.guard for item in value.thing.items]
        shared = frozenset.intersection(*extras)
        empty = frozenset(-next(iter(extra)) for extra in extras if len(extra) == 1)
        return [(True, value.when | shared), (False, value.when | empty)]
    return [(result, value.when)]


def assume(t: Tracer, values: Values, node: ast.AST) -> bool:
    """Go on along the path where this test holds, if there is one."""
    path, _ = split(t, values, node)
    t.path = path or t.path
    return path is not None


def results(t: Tracer, outcomes: list[Outcome], inputs: Values, node: ast.AST) -> Values:
    if all(result is None for result, _ in outcomes):
        return t.unknown(node, inputs)
    return [
        Value(
            Opaque("?", inputs) if result is None else Const(result),
            t.frame.source,
            node,
            None,
            when,
        )
        for result, when in outcomes
    ]


def comparison(t: Tracer, node: ast.Compare) -> Values:
    left, *others = (t.eval(operand) for operand in (node.left, *node.comparators))
    inputs = [*left, *(value for values in others for value in values)]
    if len(others) > 1:
        return t.unknown(node, inputs)
    return compare(t, node.ops[0], left, others[0], node)


def compare(t: Tracer, op: ast.cmpop, left: Values, right: Values, node: ast.AST) -> Values:
    is_about_vendor = any(
        value.literal in VENDOR_WORDS for value in left if type(value.literal) is str
    )
    if is_about_vendor or t.matters(left + right, 0) or any(map(_names_opus, left + right)):
        left, right = t.force(left), t.force(right)
    note_open_gate(t, left, right)
    note_open_gate(t, right, left)
    if len(left) * len(right) > constants.MAX_COMBINATIONS * 4:
        return t.unknown(node, left + right)
    negate = isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot)
    outcomes: list[Outcome] = []
    for (first, second), when in constants.combinations([left, right]):
        if isinstance(op, ast.In | ast.NotIn):
            found = _contains(t, first, second, node)
        elif type(op) in ORDERINGS:
            found = _ordered(ORDERINGS[type(op)], first, second)
        else:
            found = _equal(t, first, second, node)
        outcomes += [(r if r is None else r != negate, when | extra) for r, extra in found]
    return results(t, outcomes, left + right, node)


def _names_opus(value: Value) -> bool:
    keys = value.thing.keys.values() if isinstance(value.thing, Mapping) else children(value.thing)
    return any(isinstance(v.literal, str) and "opus" in v.literal for v in (value, *keys))


def note_open_gate(t: Tracer, subjects: Values, operands: Values) -> None:
    """A test of a parameter against Opus names is worth a look at the callers."""
    if any(getattr(v.thing, "is_open", False) for v in subjects) and any(
        map(_names_opus, operands)
    ):
        t.trace.has_open_gate = True


def _by_migration(old: bool, new: bool) -> list[Outcome]:
    if old == new:
        return [(old, ALWAYS)]
    return [(old, frozenset([-MIGRATED])), (new, frozenset([MIGRATED]))]


def gate(
    t: Tracer,
    kind: str,
    subject: Value,
    operands: Values,
    matches: Callable[[Any, Any], object],
    node: ast.AST,
) -> list[Outcome]:
    """Test a constant against others, as it is and as it will be on the target."""
    tested = subject.expect(Const)
    known = [(value, value.thing) for value in operands if isinstance(value.thing, Const)]
    try:
        old = next((value for value, c in known if matches(tested.value, c.value)), None)
        # A name that holds the very same ID changes with it.
        new = any(
            matches(tested.moved, c.moved if c.model == tested.model else c.value) for _, c in known
        )
    except TypeError:
        return [(None, ALWAYS)]
    if tested.model and (old is not None) != new:
        t.trace.gates.append(Gate(kind, t.site(node), subject, old, old is not None, new))
    if len(known) < len(operands) and not (old and new):
        return [(None, ALWAYS)]
    return _by_migration(old is not None, new)


def _ordered(holds: Callable[[Any, Any], bool], left: Value, right: Value) -> list[Outcome]:
    first, second = left.thing, right.thing
    if not (isinstance(first, Const) and isinstance(second, Const)):
        return [(None, ALWAYS)]
    try:
        return _by_migration(holds(first.value, second.value), holds(first.moved, second.moved))
    except TypeError:
        return [(None, ALWAYS)]


def _is_subject(value: Value) -> tuple[bool, bool, bool]:
    """Ranks the sides of a comparison: a variable is tested against a constant, not the reverse."""
    name = getattr(value.node, "id", getattr(value.node, "attr", ""))
    has_id = getattr(value.thing, "model", None) is not None
    return not isinstance(value.node, ast.Constant), has_id, not name.isupper()


def _equal(t: Tracer, left: Value, right: Value, node: ast.AST) -> list[Outcome]:
    if isinstance(left.thing, Const) and isinstance(right.thing, Const):
        subject, operand = sorted((left, right), key=_is_subject, reverse=True)
        if getattr(operand.thing, "model", None) and not isinstance(operand.node, ast.Constant):
            gate(t, "equal", operand, [subject], operator.eq, node)  # Either may be the request's.
        return gate(t, "equal", subject, [operand], operator.eq, node)
    if left.thing in t.enum_members and right.thing in t.enum_members:
        return [(left.thing is right.thing, ALWAYS)]
    for value, other in ((left, right), (right, left)):
        if is_sentinel(other.thing) and not isinstance(value.thing, Lazy):
            same = value.thing is other.thing
            return [(same or (None if isinstance(value.thing, Opaque) else False), ALWAYS)]
        if other.literal is None and _is_given_model(value):
            return [(False, ALWAYS)]
        if isinstance(other.literal, str | None) and _is_fixed(value):
            return _guessed(t, value, [other.literal])
        if isinstance(other.thing, Const):
            return [(_equals_constant(t, value, other.thing.value, node), ALWAYS)]
    return [(None, ALWAYS)]


def _guessed(t: Tracer, unknown: Value, names: list[Hashable]) -> list[Outcome]:
    return list(zip((True, False), guesses.is_among(t, unknown, names), strict=True))


def _listed_models(t: Tracer, holder: Thing) -> list[Hashable]:
    """Everything in a collection of model names, if all of it is known."""
    if isinstance(holder, Seq) and all(i.when <= t.path.guard | holder.guard for i in holder.items):
        names = [value.literal for value in holder.values]
    else:
        names = list(holder.entries) if type(holder) is Mapping and not holder.unknown else []
    is_known = all(isinstance(name, str) for name in names)
    return names if is_known and any("opus" in name for name in names) else []


def _is_never_filled(t: Tracer, collection: Value) -> bool:
    """Whether it is a constant that the project only ever tests, and imports."""
    name = getattr(collection.node, "id", "")
    if not name.isupper():
        return False
    if (key := ("never filled", name)) not in t.memo:
        word = name.encode()
        other_use = re.compile(rb"(?m)^(?!from |%b *[:=]).*(?<! in )\b%b\b" % (word, word))
        files = (data for data in t.project.python.values() if word in data)
        t.memo[key] = [] if any(map(other_use.search, files)) else [collection]
    return bool(t.memo[key])


def _equals_constant(t: Tracer, value: Value, literal: object, node: ast.AST) -> bool | None:
    thing = value.thing
    if isinstance(thing, Part):
        if literal is None:
            return None if thing.role == "other" else False
        replies.record(t, "compare", value, node, str(literal))
        if thing.role == "name" and "computer" in (thing.kind, literal) and not thing.by_position:
            return thing.kind == literal if "computer" in thing.call.tool_kinds else None
        return None
    return None if isinstance(thing, Opaque | Lazy) else False


def _contains(t: Tracer, item: Value, holder: Value, node: ast.AST) -> list[Outcome]:
    thing = holder.thing
    if isinstance(thing, Part) and isinstance(item.literal, str):
        return [(replies.has_field(t, holder, item.literal, node), ALWAYS)]
    if isinstance(thing, Seq) and not thing.items and _is_never_filled(t, holder):
        return [(False, ALWAYS)]
    if isinstance(item.thing, Opaque) and (models := _listed_models(t, thing)):
        return _guessed(t, item, models)
    if not isinstance(item.thing, Const) and item.thing in t.enum_members and type(thing) is Seq:
        listed = [value.thing for value in t.force(thing.values)]
        if all(other in t.enum_members for other in listed):
            return [(item.thing in listed, ALWAYS)]
    if not isinstance(item.thing, Const):
        names = [v.literal for v in children(thing) if isinstance(v.literal, str)]
        answers = {_equals_constant(t, item, name, node) for name in names}
        return [(True if True in answers else None, ALWAYS)]
    if isinstance(thing, Const):
        if isinstance(thing.value, str | list | tuple) and thing.model:
            return gate(t, "substring", holder, [item], lambda text, part: part in text, node)
        return gate(t, "pattern", item, [holder], lambda part, text: part in text, node)
    if isinstance(thing, Seq) and thing.items:
        found = gate(t, "member", item, t.force(thing.values), operator.eq, node)
        sure = all(entry.when <= t.path.guard | thing.guard for entry in thing.items)
        return found if sure or found == [(False, ALWAYS)] else [(None, ALWAYS)]
    if isinstance(thing, Mapping) and not isinstance(thing, Instance):
        if item.thing.model:
            keys = [*thing.keys.values(), *thing.unknown]
            return gate(t, "row", item, keys, operator.eq, node)
        entries = [] if isinstance(item.literal, list) else thing.entries.get(item.literal, [])
        absent = None if thing.unknown or not thing.entries else False
        found = [(v.thing is not ABSENT or absent, v.when) for v in t.possible(entries)]
        return found or [(absent, ALWAYS)]
    return [(None, ALWAYS)]


def affix(t: Tracer, text: Value, method: str, given: Values, node: ast.AST) -> Values:
    """`startswith` and `endswith`."""
    given = t.force(given) if getattr(text.thing, "model", None) else given
    outcomes: list[Outcome] = []
    for value in given:
        operands = t.force(value.thing.values) if isinstance(value.thing, Seq) else [value]
        found = gate(t, "prefix", text, operands, getattr(str, method), node)
        outcomes += [(result, when | value.when) for result, when in found]
    return results(t, outcomes, [text, *given], node)
