"""Enums. A member stands for its value, and is known again by that value's identity."""

from __future__ import annotations

import ast
import operator
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.lint.tracer import conditions, containers, objects
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.values import (
    Args,
    Class,
    Const,
    Function,
    Opaque,
    Seq,
    Value,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


class Member(NamedTuple):
    cls: Class
    name: str


def member(t: Tracer, cls: Class, name: str) -> Values:
    """The member of this name, if there is one."""
    if (key := (cls, "member", name)) not in t.memo:
        written = cls.frame.read(name, Branch()) if name in cls.frame.names else []
        values = [v for v in t.force(written) if not isinstance(v.thing, Function | Class)]
        t.memo[key] = [
            v.holding(Const(name.lower())) if _is_automatic(v) else v
            for v in values
            if not name.startswith("_")
        ]
        t.enum_members.update({value.thing: Member(cls, name) for value in t.memo[key]})
    return t.memo[key]


def _is_automatic(value: Value) -> bool:
    return isinstance(value.thing, Opaque) and value.thing.path == "enum.auto()"


def members(t: Tracer, cls: Class) -> Values:
    return [value for name in list(cls.frame.names) for value in member(t, cls, str(name))]


def kept_apart(t: Tracer, kept: Values, alternatives: Values) -> Values:
    """A member that was reached in two ways lost its guards when the two were merged.

    The same alternatives get the same new guards, so a test of one read narrows the next.
    """
    if len(kept) == len(alternatives) or not any(v.thing in t.enum_members for v in kept):
        return kept
    read = frozenset((v.thing, v.when) for v in alternatives if v.thing in t.enum_members)
    keys = [(read, v.thing if v.thing in t.enum_members else None) for v in kept]
    return t.choice(kept, [t.key_literals.setdefault(key, next(t.clock)) for key in keys])


def by_name(t: Tracer, cls: Class, node: ast.AST) -> Values:
    table = t.mapping(node)
    table.entries = {
        name: found for name in cls.frame.names if (found := member(t, cls, str(name)))
    }
    return [t.value(table, node)]


def named(t: Tracer, cls: Class, key: Value) -> Values:
    """`Kind[key]`."""
    return member(t, cls, key.literal) if type(key.literal) is str else t.choice(members(t, cls))


def with_value(t: Tracer, cls: Class, args: Args, node: ast.AST) -> Values:
    """`Kind(value)`: the member that has the value, and any other if the value is not certain."""
    pairs = [(m, own) for m in members(t, cls) for own in _value(t, m, cls, node)]
    given = t.force(args.get(0))
    found = []
    for value in (value for value in given if isinstance(value.thing, Const)):
        if getattr(value.thing, "model", None):
            conditions.gate(t, "pattern", value, [own for _, own in pairs], operator.eq, node)
        same = [m.under(value.when) for m, own in pairs if own.literal == value.literal]
        # An ID that is written twice has to change in both places.
        is_copy = getattr(value.thing, "model", None) and value.thing not in t.enum_members
        found += [value] if not same or (is_copy and type(same[0].thing) is Const) else same
    is_known = found and all(isinstance(value.thing, Const) for value in given)
    wanted = [value.literal for value in given if isinstance(value.thing, Const)]
    others = [] if is_known else [m for m, own in pairs if own.literal not in wanted]
    return t.choice(found + others) or t.unknown(node)


def attribute(t: Tracer, base: Value, name: str, node: ast.AST) -> Values:
    """What a member has from its enum. Nothing, if the name can only be its value's."""
    cls, label = t.enum_members[base.thing]
    if name == "value":
        return _value(t, base, cls, node)
    found = _stored(t, base, cls, name, node)
    methods = objects.class_member(objects.lineage(t, cls), name)
    if not found and methods and isinstance(methods[0].thing, Function):
        return objects.bound(t, base, methods, node)
    is_own = name in getattr(base.thing, "entries", ())
    return found or (t.constant(label, node) if name == "name" and not is_own else [])


def _value(t: Tracer, base: Value, cls: Class, node: ast.AST) -> Values:
    return _stored(t, base, cls, "_value_", node) or [base]


def _stored(t: Tracer, base: Value, cls: Class, name: str, node: ast.AST) -> Values:
    """The part of a member's tuple that a constructor keeps under this name."""
    classes = objects.lineage(t, cls)
    for method in ("__new__", "__init__"):
        for constructor in objects.class_member(classes, method):
            if isinstance(constructor.thing, Function):
                index = _stored_position(constructor.thing, name)
                if index is not None and isinstance(base.thing, Seq):
                    return containers.element(t, base.thing, index, node)
                if index == 0:
                    return [base]
    return []


def _stored_position(constructor: Function, name: str) -> int | None:
    if isinstance(constructor.node, ast.Lambda):
        return None
    parameters = [parameter.arg for parameter in constructor.node.args.args[1:]]
    for statement in constructor.closure.source.body(constructor.node):
        match statement:
            case ast.Assign([ast.Attribute(attr=field)], ast.Name(given)) | ast.AnnAssign(
                ast.Attribute(attr=field), _, ast.Name(given)
            ) if field == name and given in parameters:
                return parameters.index(given)
    return None
