"""A model that one function chooses at run time, and leaves for others to read."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.tracer import modules
from opus_migrate.lint.tracer.records import Call, Frame, Switch
from opus_migrate.lint.tracer.values import (
    Class,
    Container,
    Instance,
    Module,
    Thing,
    Values,
    names_claude,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

CONSTRUCTORS = ("__init__", "__post_init__")


def _name_of(node: ast.AST) -> tuple[str, bool]:
    """The variable or attribute that this reads or writes, and whether it is an attribute."""
    match node:
        case ast.Call(ast.Attribute(attr="getenv")):
            return "environ", True
        case ast.Call(ast.Attribute(table, "get")):
            node = table
    while isinstance(node, ast.Subscript):
        node = node.value
    return getattr(node, "attr", getattr(node, "id", "")), isinstance(node, ast.Attribute)


def note_change(t: Tracer, holder: Thing | None, values: Values, target: ast.AST) -> None:
    """Record that a function stores a model in a global, or in something older than its run."""
    is_own = isinstance(holder, Container) and holder.born > t.trace.started
    if is_own or not t.frame.function or t.frame.function.name in CONSTRUCTORS:
        return
    if t.frame.function.node in t.setters:
        values = t.force(values)
    name, is_attribute = _name_of(target)
    if name and any(map(names_claude, values)):
        frame = modules.load(t, holder) if isinstance(holder, Module) else None
        frame = holder.frame if isinstance(holder, Class) else frame
        home = holder.site.source if isinstance(holder, Container) else (frame or t.frame).source
        is_member = is_attribute and not isinstance(holder, Module)
        is_on_self = _is_on_receiver(t.frame.method, target)
        t.trace.switches.append(Switch(name, home, is_member, is_on_self))


def _is_on_receiver(frame: Frame | None, target: ast.AST) -> bool:
    """Whether this is part of the object whose method is running, whatever it is called there."""
    if not (frame and frame.function and isinstance(frame.receiver[0].thing, Instance)):
        return False
    first = signature(frame.function.node)[:1]
    return any(ast.unparse(target).startswith(f"{parameter.arg}.") for parameter, _ in first)


def read_by(call: Call) -> Iterator[Switch]:
    """The names that an Opus ID passes through on its way to this call, and others could set."""
    for model in (value for value in call.models if getattr(value.thing, "model", None)):
        for hop in (hop for hop in model.trail() if hop.source.is_python):
            name, is_attribute = _name_of(hop.node)
            if name:
                yield Switch(name, hop.source, is_attribute, False)
    for keyword in getattr(call.site.node, "keywords", ()) if call.followed else ():
        name, is_attribute = _name_of(keyword.value)
        if name and keyword.arg is None:
            yield Switch(name, call.site.source, is_attribute, False)
