"""The project's own decorators. Any other is taken to leave what it decorates as it is."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import calls
from opus_migrate.lint.tracer.values import Args, Function, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def names(node: ast.AST) -> list[str]:
    found = getattr(node, "decorator_list", [])
    return [getattr(item, "id", None) or getattr(item, "attr", "") for item in found]


def apply(t: Tracer, decorated: Value) -> Value:
    """Run the decorators, for what they return and for the registries that they fill."""
    for node in reversed(getattr(decorated.node, "decorator_list", [])):
        head = node.func if isinstance(node, ast.Call) else node
        if any(isinstance(value.thing, Function) for value in t.force(t.eval(head), steps=0)):
            for value in t.force(t.eval(node)):
                if isinstance(value.thing, Function):
                    results = calls.enter(
                        t, value.thing, Args([[decorated]], t.mapping(node)), node
                    )
                    wrappers = [
                        found for found in t.force(results) if isinstance(found.thing, Function)
                    ]
                    decorated = wrappers[0] if wrappers else decorated
    return decorated


def through_wrappers(t: Tracer, function: Function, args: Args, node: ast.AST) -> Values | None:
    """Call a function as its decorators wrap it, if that can be followed back to the function."""
    if function.is_bare or not getattr(function.node, "decorator_list", None):
        return None
    bare = Function(function.node, function.closure, function.owner)
    bare.is_bare = True
    with t.within(function.closure, t.path):
        wrapper = apply(t, t.value(bare, function.node)).thing
    if wrapper is bare or not isinstance(wrapper, Function):
        return None
    given = [[function.receiver], *args.positional] if function.receiver else args.positional
    t.trace.entered.discard(function.node)
    results = calls.enter(t, wrapper, Args(given, args.keywords, args.starred), node)
    return results if function.node in t.trace.entered else None
