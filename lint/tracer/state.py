"""A model that one function chooses at run time, and leaves for others to read."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import modules
from opus_migrate.lint.tracer.records import Switch
from opus_migrate.lint.tracer.values import Class, Container, Module, Thing, Values

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def note_change(t: Tracer, holder: Thing | None, values: Values, target: ast.AST) -> None:
    """Record that a function stores an Opus ID in a global, or in something older than its run."""
    is_own = isinstance(holder, Container) and holder.born > t.trace.started
    is_setup = not t.frame.function or t.frame.function.name in ("__init__", "__post_init__")
    if is_own or is_setup or not any(getattr(value.thing, "model", None) for value in values):
        return
    frame = modules.load(t, holder) if isinstance(holder, Module) else None
    frame = holder.frame if isinstance(holder, Class) else frame
    home = holder.site.source if isinstance(holder, Container) else (frame or t.frame).source
    while isinstance(target, ast.Subscript):
        target = target.value
    if name := getattr(target, "attr", getattr(target, "id", "")):
        is_member = isinstance(target, ast.Attribute) and not isinstance(holder, Module)
        is_on_self = ast.unparse(target).startswith("self.")
        t.trace.switches.append(Switch(name, home, is_member, is_on_self))
