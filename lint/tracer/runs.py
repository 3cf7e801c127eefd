"""Runs a function that has no caller in view, and what it leaves uncalled."""

from __future__ import annotations

import ast
from typing import NamedTuple

from opus_migrate.lint.tracer import (
    calls,
    loose_ends,
    objects,
    outside,
    parameters,
    replies,
    state,
)
from opus_migrate.lint.tracer.core import Tracer
from opus_migrate.lint.tracer.records import Frame, Switch
from opus_migrate.lint.tracer.units import Unit
from opus_migrate.lint.tracer.values import (
    Class,
    Const,
    Container,
    Function,
    Handle,
    Instance,
    Thing,
    Value,
    Values,
    children,
    descendants,
)


class Run(NamedTuple):
    function: Function
    receiver: Values
    switches: list[Switch]


def run_function(t: Tracer, unit: Unit, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Run:
    cls = _class(t, unit)
    t.path = t.optional(t.maybe())
    function = Function(node, t.frame, cls)
    callee, receiver = [t.value(function, node)], []
    if cls:
        receiver = objects.instantiate(t, cls, parameters.no_caller(t, node), node)
        is_constructor = node.name in state.CONSTRUCTORS
        callee = [] if is_constructor else objects.bound(t, receiver[0], callee, node)
    for value in callee:
        t.trace.returns += _enter(t, value.thing, node) or [value]
    outside.read_commands(t, t.trace.returns)  # Whatever runs them may be out of view.
    return Run(function, receiver, _switches_for_others(t, receiver if callee else []))


def _switches_for_others(t: Tracer, receiver: Values) -> list[Switch]:
    """A switch on the object itself is followed in this run; the rest are left to other units."""
    left = []
    for switch in dict.fromkeys(t.trace.switches):
        if switch.is_on_self and receiver:
            for own in (v.thing for v in receiver if isinstance(v.thing, Instance)):
                own.called.discard(t.unit.node)  # Its other methods are yet to run.
                t.trace.instances.append(own)
        else:
            left.append(switch)
    return left


def _class(t: Tracer, unit: Unit) -> Class | None:
    frame, cls = t.frame, None
    for node in unit.classes:
        things = (value.thing for value in frame.names.get(node.name, ()))
        cls = next((c for c in things if isinstance(c, Class) and c.node is node), None)
        if cls is None:  # A later definition took its name.
            scratch = Frame(frame.source, frame)
            with t.within(scratch, t.path):
                objects.define_class(t, node)
            cls = scratch.names[node.name][0].expect(Class)
        frame = cls.frame
    return cls


def _enter(t: Tracer, function: Thing, node: ast.AST) -> Values:
    """Call with unknown arguments; twice if a history or a choice of model outlives it."""
    if not isinstance(function, Function):
        return []
    before, results = len(t.trace.calls), []
    t.trace.started = next(Container.births)
    for _ in range(2):
        results += calls.enter(t, function, parameters.no_caller(t, node), node)
        made = t.trace.calls[before:]
        if not any(t.trace.switches or loose_ends.keeps_history(call) for call in made):
            break
    return t.force(results) if t.trace.follows_reply else results


def finish(t: Tracer) -> None:
    """Run the callbacks and methods that can send a request and were not called."""
    for closure in t.trace.closures[:200]:
        if closure.node not in t.trace.entered and (t.sends(closure) or _reads_reply(t, closure)):
            with t.within(closure.closure, t.path):
                t.trace.returns += _enter(t, closure, closure.node)
    done = set()
    for instance in t.trace.instances[:200]:
        _run_hooks(t, instance)
        if not t.sends(instance) or instance.called & (
            t.hot_nodes.keys() - _constructors(instance)
        ):
            continue
        # One run for each way that an object is set up is enough, whichever unit made it.
        written = (
            v.origin for v in descendants(children(instance), 1) if isinstance(v.thing, Const)
        )
        setup = (instance.cls.node, len(t.hot), frozenset(written))
        if t.finished.setdefault(setup, t.trace.unit) != t.trace.unit or setup in done:
            continue
        done.add(setup)
        base = Value(instance, *instance.site)
        for cls in objects.lineage(t, instance.cls):
            for name, members in list(cls.frame.names.items()):
                if members[0].node in t.hot_nodes and members[0].node not in instance.called:
                    for method in objects.attribute(t, base, str(name), t.trace.unit.node):
                        _enter(t, method.thing, t.trace.unit.node)


def _run_hooks(t: Tracer, instance: Instance) -> None:
    """A framework calls the methods of its own classes' subclasses, which may hold a model."""
    entries = instance.entries.items()
    held = {key for key, values in entries if any(type(v.thing) is Handle for v in values)}
    if held and instance.cls.outside_bases and not t.sends(instance):
        base, node = Value(instance, *instance.site), t.trace.unit.node
        for name, members in list(instance.cls.frame.names.items()):
            method = members[0].thing
            is_idle = members[0].node not in instance.called
            if is_idle and isinstance(method, Function) and held & calls.words(t, method):
                for bound in objects.attribute(t, base, str(name), node):
                    _enter(t, bound.thing, node)


def _reads_reply(t: Tracer, closure: Function) -> bool:
    names = calls.words(t, closure).intersection(closure.closure.names)
    return any(
        isinstance(v.thing, replies.Part) for name in names for v in closure.closure.names[name]
    )


def _constructors(instance: Instance) -> set[ast.AST]:
    return {node for node in instance.called if getattr(node, "name", "").startswith("__")}
