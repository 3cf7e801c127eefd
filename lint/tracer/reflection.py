"""The built-in functions that ask an object what it is or has."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import (
    access,
    conditions,
    objects,
    replies,
)
from opus_migrate.lint.tracer.known_calls import handles
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    Args,
    Class,
    Const,
    Instance,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
    merged,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


@handles("getattr")
def _get_attribute(t: Tracer, args: Args, node: ast.AST) -> Values:
    holders, default = args.get(0), args.get(2)
    names = [value.literal for value in t.force(args.get(1)) if isinstance(value.literal, str)]
    if not names and (offered := _model_constants(holders)):
        return t.choice(t.hop(offered, node) + default)
    if not names:  # A method chosen by name, as a dispatcher does.
        classes = [
            c
            for v in t.force(holders)
            if isinstance(v.thing, Instance)
            for c in objects.lineage(t, v.thing.cls)
        ]
        names = [
            str(n)
            for c in classes
            for n, found in c.frame.names.items()
            if found[0].node in t.hot_nodes
        ]
        names = [
            name
            for name in names
            if name != getattr(t.frame.function, "name", "") and name[:2] != "__"
        ]
    if not names:
        return t.unknown(node, args.values)

    def compute() -> Values:
        found = []
        for holder in t.force(holders):
            own = [v for name in names for v in access.optional(t, [holder], name, node)]
            unsure = not isinstance(holder.thing, Part) and all(
                isinstance(value.thing, Opaque) for value in own
            )
            found += own + [v.under(holder.when) for v in default if unsure or not own]
        return merged(found)

    return compute() if "model" in names[0] else t.when_needed(node, holders, compute)


def _model_constants(holders: Values) -> Values:
    """The strings in a class that lists models, any of which a computed name can pick."""
    classes = (value.thing for value in holders if isinstance(value.thing, Class))
    found = [value for cls in classes for values in cls.frame.names.values() for value in values]
    texts = [value for value in found if isinstance(value.literal, str)]
    return texts if any(getattr(value.thing, "model", None) for value in texts) else []


@handles("setattr", "builtins.object.__setattr__")
def _set_attribute(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    names = t.force(args.get(1), steps=0)
    if len(names) != 1 or not isinstance(names[0].literal, str):
        return None
    access.store(t, args.get(0), names, args.get(2), node)
    return t.constant(None, node)


@handles("hasattr")
def _has_attribute(t: Tracer, args: Args, node: ast.AST) -> Values:
    name = args.get(1)[0].literal if args.get(1) else None

    def answer(value: Value) -> bool | None:
        if isinstance(value.thing, Part) and isinstance(name, str):
            if value.thing.plain or name in replies.TO_PLAIN_DATA:
                return not value.thing.plain
            return replies.has_field(t, value, name, node)
        if type(value.thing) is Mapping and isinstance(name, str):
            # A namespace is a mapping too, so a key may be an attribute.
            return hasattr(dict, name) or (None if name in value.thing.entries else False)
        if isinstance(value.thing, Const) and isinstance(name, str):
            # An enum's member stands for its value.
            return None if name in ("name", "value") else hasattr(value.literal, name)
        return None

    return conditions.results(t, [(answer(v), v.when) for v in args.get(0)], args.values, node)


@handles("isinstance")
def _is_instance(t: Tracer, args: Args, node: ast.AST) -> Values:
    return instance_test(t, args.get(0), args.get(1), node)


def instance_test(t: Tracer, values: Values, classes: Values, node: ast.AST) -> Values:
    if all(isinstance(value.thing, Opaque) and not value.thing.type_name for value in values):
        return t.unknown(node, values)
    is_own = any(isinstance(value.thing, Instance) for value in values)
    options = list(t.force(classes) if is_own else classes)  # Its class may be an import.
    for option in options:  # Opens tuples and unions as it goes.
        thing = option.thing
        if isinstance(thing, Seq) or getattr(thing, "path", "") == "?":
            inner = thing.values if isinstance(thing, Seq) else list(getattr(thing, "inputs", ()))
            options += t.force(inner) if is_own else inner
    options = [
        o for o in options if not isinstance(o.thing, Seq) and getattr(o.thing, "path", "") != "?"
    ]

    def answer(value: Value) -> bool | None:
        answers = {_is_a(t, value, option, node) for option in options}
        return True if True in answers else False if answers == {False} else None

    return conditions.results(t, [(answer(v), v.when) for v in values], values, node)


def _is_a(t: Tracer, value: Value, cls: Value, node: ast.AST) -> bool | None:
    thing = value.thing
    if isinstance(cls.thing, Class):
        if isinstance(thing, Instance):
            return cls.thing in objects.lineage(t, thing.cls)
        return False if isinstance(thing, Part | Seq) else None
    if not isinstance(cls.thing, Opaque):
        return None
    name = cls.thing.name
    if isinstance(thing, Part):
        return replies.is_instance(t, value, name, node)
    own = {Seq: "list", Mapping: "dict"}.get(type(thing)) or getattr(thing, "type_name", "")
    own = type(thing.value).__name__ if isinstance(thing, Const) else own
    if name in ("str", "dict", "list") or (own and name.endswith("Block")):
        return own == name if own else None
    return None


@handles("super")
def _super(t: Tracer, args: Args, node: ast.AST) -> Values:
    return objects.from_super(t, node)
