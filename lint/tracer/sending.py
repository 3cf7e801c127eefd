"""Records a request: a snapshot of its arguments as they are at the moment of the call."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.models import parse_id
from opus_migrate.lint.tracer import constants, containers
from opus_migrate.lint.tracer.fingerprints import fingerprint
from opus_migrate.lint.tracer.records import Call
from opus_migrate.lint.tracer.replies import STOP_REASONS, Part, Shape
from opus_migrate.lint.tracer.values import (
    STEPS_FOR_A_FIELD,
    Const,
    Container,
    Handle,
    Item,
    Lazy,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
    descendants,
)

if TYPE_CHECKING:
    from opus_migrate.lint.libraries.library import Library, Route
    from opus_migrate.lint.tracer.core import Tracer

FULL_DEPTH = 16
Copies = dict[Container, Container]


def send(
    t: Tracer,
    library: Library,
    arguments: Mapping,
    node: ast.AST,
    operation: str = "create",
    client: Opaque | None = None,
    streamed: bool = False,
    base: Handle | None = None,
) -> Call:
    if base and base.draft:
        base.draft.replaced = True
    routes = library.routes
    models = [value for route in routes["model"] for value in _at(t, arguments, route)]
    models = [value for value in models if value.literal is not None]
    assumed = t.project.options.assume_model
    if assumed and not any(isinstance(value.thing, Const) for value in models):
        models = [value.holding(Const(assumed)) for value in models] or t.constant(assumed, node)
    followed = any(parse_id(value.literal) for value in models)
    for key, values in list(arguments.entries.items()):
        if key not in ("messages", "system") and t.project.naming_opus:
            t.force(values)  # Another model's settings may be shared with Opus.
    [frozen] = _frozen(t, [t.value(arguments, node)], FULL_DEPTH, {}, followed)
    assert isinstance(frozen.thing, Mapping)
    call = Call(library, t.site(node), frozen.thing, models)
    call.operation, call.client, call.followed = operation, client, followed
    call.streamed = streamed or any(
        value.literal is True
        for route in routes.get("stream", ())
        for value in _at(t, arguments, route)
    )
    call.guard, call.cases, call.time = t.path.guard, t.cases, next(t.clock)
    call.stack, call.loops = t.frame.stack, t.loops
    reasons = t.choice([frozen.holding(Const(why)) for why in STOP_REASONS])
    call.outcomes = {value.literal: value.when for value in reasons}
    # One literal, so that "no tool call" can be said as its negation.
    call.outcomes["tool_use"] = frozenset(x for x in call.outcomes["tool_use"] if x > 0)
    if followed:
        t.trace.follows_reply = True
        _describe_prefix(t, call)
    t.trace.calls.append(call)
    return call


def reply(t: Tracer, call: Call, shape: Shape, node: ast.AST) -> Values:
    return [t.value(Part(call, shape), node)]


def configure(
    t: Tracer,
    library: Library,
    settings: Mapping,
    node: ast.AST,
    state: str = "",
    base: Handle | None = None,
) -> Values:
    """Make a library's object. Its request counts even if no call on it comes into view."""
    handle = Handle(library, settings, state)
    handle.draft = send(t, library, settings, node, base=base)
    handle.draft.is_draft = True
    return [t.value(handle, node)]


def layered(t: Tracer, node: ast.AST, *layers: Mapping) -> Mapping:
    """Settings with later ones on top. A new field belongs where the first was written."""
    settings = Mapping(layers[0].site, t.path.guard)
    for layer in layers:
        containers.spread(t, settings, [t.value(layer, node)], node)
    return settings


def _at(t: Tracer, arguments: Mapping, route: Route) -> Values:
    values = [Value(arguments, *arguments.site)]
    for key in route:
        tables = [(value, value.thing) for value in values if isinstance(value.thing, Mapping)]
        values = [
            v.under(base.when)
            for base, table in tables
            for v in t.force(table.get(key), STEPS_FOR_A_FIELD)
        ]
        if not values:
            return []
    return t.possible(values)


def _frozen(t: Tracer, values: Values, depth: int, copies: Copies, thorough: bool) -> Values:
    """A copy that later changes do not reach. Only a `thorough` one runs deferred calls."""
    found = []
    for value in t.possible(t.force(values, STEPS_FOR_A_FIELD * thorough)):
        thing = value.thing
        if isinstance(thing, Lazy) and thorough:
            # It ran out of steps. It must not turn into something else before the next request.
            thing.result = [value.holding(Opaque("?", thing.inputs))]
            found += thing.result
        elif type(thing) not in (Mapping, Seq) or not depth:
            found.append(value)
        elif isinstance(thing, Container):
            if thing not in copies:
                _copy(t, thing, depth - 1, copies, thorough)
                copies[thing].original, copies[thing].mutations = thing, list(thing.mutations)
            found.append(value.holding(copies[thing]))
    return found


def _copy(t: Tracer, thing: Container, depth: int, copies: Copies, thorough: bool) -> None:
    if isinstance(thing, Seq):
        copies[thing] = seq = Seq(thing.site, thing.guard, [], thing.ordered)
        seq.items = [
            Item(_frozen(t, item.values, depth, copies, thorough), item.when)
            for item in list(thing.items)
            if t.path.denied.isdisjoint(item.when)
        ]
    elif isinstance(thing, Mapping):
        copies[thing] = table = Mapping(thing.site, thing.guard, thing.loops)
        table.keys, table.unknown = thing.keys, t.possible(thing.unknown)
        for key, entries in list(thing.entries.items()):
            # What the user and the tools say can take the whole program to work out.
            is_input = key == "content" and thing.literal("role") != "assistant"
            table.entries[key] = _frozen(t, entries, depth, copies, thorough and not is_input)


def _describe_prefix(t: Tracer, call: Call) -> None:
    def field(name: str) -> Values:
        routes = call.library.routes.get(name, ())
        found = [value for route in routes for value in _at(t, call.arguments, route)]
        return [value for value in found if value.literal is not None]

    tools = field("tools")
    entries = [v for tool in tools if isinstance(tool.thing, Seq) for v in tool.thing.values]
    computers = [
        entry
        for entry in entries
        if isinstance(entry.thing, Mapping)
        and str(entry.thing.literal("type")).startswith("computer_2")
    ]
    others = len(entries) > len(computers) or not all(isinstance(v.thing, Seq) for v in tools)
    call.tool_kinds = ("computer",) * bool(computers) + ("tool_use",) * (
        others or bool(call.arguments.unknown) or bool(tools and not entries)
    )
    call.fingerprints = {
        name: fingerprint(t, _worked_out(t, field(name))) for name in ("system", "tools", "effort")
    }
    for history in field("messages"):
        if isinstance(history.thing, Seq):
            call.turn_prints[history.thing] = [
                fingerprint(t, i.values) for i in history.thing.items
            ]


def _worked_out(t: Tracer, values: Values) -> Values:
    """Run the deferred calls inside a prompt's text: one of them may read the clock."""
    for _ in constants.texts(t, list(descendants(values, 2)), depth=3):
        pass
    return values
