"""Makes calls. A function is entered at once only if it may lead to, or read from, a request."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import (
    builtins,
    containers,
    decorators,
    objects,
    outside,
    parameters,
    replies,
    statements,
)
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Frame, Step
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    STEPS_FOR_A_FIELD,
    Args,
    Class,
    Const,
    Container,
    Function,
    Handle,
    Instance,
    Item,
    Lazy,
    Mapping,
    Method,
    Opaque,
    Partial,
    Seq,
    Value,
    Values,
    children,
    merged,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

MAX_DEPTH = 48
MAX_DETOURS = 5
MAX_RECURSION = 3
MAX_REPEATS = 12  # Beyond this, a call with like arguments reuses a result.
DETOUR_STEPS = 40_000
MAX_STEPS = 600_000


def expression(t: Tracer, node: ast.Call, for_effect: bool = False) -> Values:
    if isinstance(node.func, ast.Attribute) and node.func.attr in ("append", "extend"):
        callee = t.attribute(_as_list(t, node.func.value), node.func.attr, node.func)
    else:
        callee = t.eval(node.func)
    args = Args([], t.mapping(node))
    for argument in node.args:
        if not isinstance(argument, ast.Starred):
            args.positional.append(t.eval(argument))
            continue
        spread = t.force(t.eval(argument.value))
        args.starred |= not all(isinstance(value.thing, Seq) for value in spread)
        args.positional += [item.values for item in t.items(spread, argument)]
    for keyword in node.keywords:
        values = t.eval(keyword.value)
        if keyword.arg is None:
            containers.spread(t, args.keywords, t.force(values, STEPS_FOR_A_FIELD), keyword.value)
        else:
            args.keywords.entries[keyword.arg] = (
                t.force(values) if "model" in keyword.arg else values
            )
    return call(t, callee, args, node, for_effect)


def _as_list(t: Tracer, node: ast.expr) -> Values:
    """Something unknown that is appended to is a list whose earlier items are unknown."""
    values = t.force(t.eval(node))
    stored = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    if not stored or not values or not all(isinstance(value.thing, Opaque) for value in values):
        return values
    made = t.sequence([Item(t.unknown(node, values))], node, ordered=False)
    statements.assign(t, node, made)
    return made


def call(t: Tracer, callee: Values, args: Args, node: ast.AST, for_effect: bool = False) -> Values:
    found: Values = []
    for value in callee:
        path = t.optional(value.when) if len(callee) > 1 else t.path
        if path is t.path:
            found += _call(t, value, args, node, for_effect)
            continue
        with t.within(t.frame, path):
            found += [v.under(path.guard) for v in _call(t, value, args, node, for_effect)]
    fresh = [value for value in found if value.node is node]
    return merged(fresh + t.hop([v for v in found if v.node is not node], node)) or t.unknown(node)


def _call(t: Tracer, callee: Value, args: Args, node: ast.AST, for_effect: bool) -> Values:
    thing = callee.thing
    if isinstance(thing, Opaque):
        return outside.call(t, callee, args, node)
    if isinstance(thing, Method):
        return _method(t, thing, args, node)
    if isinstance(thing, Partial):
        keywords = t.mapping(node)
        for part in (thing.args.keywords, args.keywords):
            containers.spread(t, keywords, [t.value(part, node)], node)
        return t.call(thing.callee, Args(thing.args.positional + args.positional, keywords), node)
    if isinstance(thing, Part):
        return [callee]
    if isinstance(thing, Handle):
        return thing.library.call_method(t, callee, "__call__", args, node)
    if isinstance(thing, Instance):
        return t.call(t.attribute([callee], "__call__", node), args, node)
    if not isinstance(thing, Function | Class | Lazy):
        return []

    def now(detours: int = 0) -> Values:
        if isinstance(thing, Function):
            return enter(t, thing, args, node, detours)
        if isinstance(thing, Class):
            return objects.instantiate(t, thing, args, node)
        targets = _resolved(t, callee)
        if detours:
            return call(t, targets, args, node, for_effect)
        return t.force(call(t, targets, args, node))

    if t.sends(thing) or (isinstance(thing, Class) and thing.node.name in t.hot):
        return call(t, _resolved(t, callee), args, node) if isinstance(thing, Lazy) else now()
    inputs = args.values
    if isinstance(thing, Function) and thing.receiver:
        inputs.append(thing.receiver)
        if thing.receiver.thing in t.enum_members and t.project.naming_opus:
            return now(t.frame.detours)  # It may tell the members apart.
    if _is_worth_a_detour(t, callee, args.values, for_effect):
        carries_sender = any(t.sends(value.thing) for value in args.values)
        carries_reply = any(isinstance(v.thing, Part) and v.thing.matters for v in inputs)
        budget = (
            DETOUR_STEPS if t.trace.follows_reply or t.matters(inputs, 0) else DETOUR_STEPS // 8
        )
        has_time = carries_reply or t.trace.steps < budget
        if carries_sender or (t.frame.detours < MAX_DETOURS and has_time):
            return now(1 if carries_sender else t.frame.detours + 1)
        replies.leave_view(t, inputs, node, getattr(thing, "name", ""))
    deferred = Lazy(now, t.frame, t.path, [callee, *inputs])
    deferred.is_call = True
    return [t.value(deferred, node)]


def _resolved(t: Tracer, callee: Value) -> Values:
    found = t.force([callee], STEPS_FOR_A_FIELD)
    return [v.holding(Opaque()) if isinstance(v.thing, Lazy) else v for v in found]


def _is_worth_a_detour(t: Tracer, callee: Value, inputs: Values, for_effect: bool) -> bool:
    if t.matters(inputs):
        return True
    if for_effect and any(type(value.thing) in (Mapping, Seq) for value in inputs):
        return t.trace.steps <= (t.trace.force_until or MAX_STEPS)  # It is called to change them.
    function = callee.thing
    if not isinstance(function, Function):
        return False
    if function.node in t.setters:
        return True
    owner = function.receiver.thing if function.receiver else None
    if isinstance(owner, Instance):
        # A base class's method can reach a request through one that is overridden.
        is_inherited = function.owner is not owner.cls and t.sends(owner)
        state = [v for name in words(t, function) & owner.entries.keys() for v in owner.get(name)]
        calls_own = words(t, function) & owner.cls.frame.names.keys() - {function.name}
        calls_own |= words(t, function) & {"getattr"}
        if is_inherited or t.matters(state) or (calls_own and t.matters(children(owner))):
            return True
        if for_effect and t.sends(owner) and t.trace.steps < DETOUR_STEPS // 8:
            return True
    return _shares_state(t, function)


def words(t: Tracer, function: Function) -> frozenset[str]:
    if function.node not in t.words:
        code = function.closure.source.code(function.node)
        t.words[function.node] = frozenset(re.findall(r"\w+", code))
    return t.words[function.node]


def _shares_state(t: Tracer, function: Function) -> bool:
    """Whether a function reaches something that matters through a closure or a global."""
    if not (t.trace.follows_reply or function.closure.function):
        return False
    frame: Frame | None = function.closure
    while frame:
        for name in words(t, function).intersection(frame.names):
            values = [v for v in frame.names[name] if not isinstance(v.thing, Function | Class)]
            is_filled = frame.function and any(type(v.thing) in (Mapping, Seq) for v in values)
            if is_filled or t.matters(values, 3):
                return True
        frame = frame.outer
    return False


def enter(t: Tracer, function: Function, args: Args, node: ast.AST, detours: int = 0) -> Values:
    trace, stack = t.trace, t.frame.stack
    if t.sends(function) and (wrapped := decorators.through_wrappers(t, function, args, node)):
        return wrapped
    if sum(step.function is function.node for step in stack) >= MAX_RECURSION:
        return t.unknown(node)
    if len(stack) > MAX_DEPTH or trace.steps > MAX_STEPS:
        trace.gave_up |= t.sends(function) or trace.steps > MAX_STEPS
        return t.unknown(node)
    if not (args.values or function.receiver or t.sends(function)) and _is_singleton(t, function):
        if function.node not in t.memo:
            t.memo[function.node] = t.unknown(node)
            with t.within(t.frame, Branch()):
                t.memo[function.node] = _run(t, function, args, node, detours)
        return t.memo[function.node]
    state = children(function.receiver.thing) if function.receiver else []
    given = [*args.values, *(value for value in state if getattr(value.thing, "model", None))]
    if trace.steps > DETOUR_STEPS // 2:  # From here on, only another model or reply is news.
        given = [value for value in given if t.matters([value], 0)]
    member = t.enum_members.get(function.receiver.thing) if function.receiver else None
    earlier = trace.results.setdefault((function.node, member, *map(_likeness, given)), [])
    is_early = trace.follows_reply and trace.steps <= DETOUR_STEPS // 2
    # A reused result loses its guards, which a choice of model needs.
    picks_model = earlier and any(getattr(value.thing, "model", None) for value in earlier[-1])
    if len(earlier) >= (MAX_REPEATS if is_early else MAX_RECURSION) and (
        t.sends(function) or (trace.steps > DETOUR_STEPS // 2 and not picks_model)
    ):
        return [Value(v.thing, v.source, v.node, v.via) for v in earlier[-1]]
    earlier.append(results := _run(t, function, args, node, detours))
    return results


def _is_singleton(t: Tracer, function: Function) -> bool:
    """Whether a function with no arguments makes its object once, as `get_settings()` does."""
    is_cached = any("cache" in name for name in decorators.names(function.node))
    is_getter = function.name.lstrip("_").startswith("get") and "global" in words(t, function)
    return function.closure is function.closure.module and (is_cached or is_getter)


def _run(t: Tracer, function: Function, args: Args, node: ast.AST, detours: int) -> Values:
    frame = Frame(function.closure.source, function.closure, t.path.guard)
    frame.function, frame.detours = function, detours
    frame.stack = (*t.frame.stack, Step(t.site(node), function.node))
    t.trace.entered.add(function.node)
    t.trace.reached.add((frame.stack[0], function.node))
    if function.receiver and isinstance(function.receiver.thing, Instance):
        function.receiver.thing.called.add(function.node)
    with t.within(frame, t.path):
        parameters.bind(t, function, args)
        return _run_body(t, function)


def _run_body(t: Tracer, function: Function) -> Values:
    node, frame = function.node, t.frame
    if isinstance(node, ast.Lambda):
        return t.eval(node.body)
    if t.run(frame.source.body(node)):
        frame.returns.append(t.constant(None, node)[0].under(t.path.guard))
    if not frame.yields:
        return merged(frame.returns)
    items = [Item(values, when) for values, when in frame.yields]
    return [t.value(Seq(t.site(node), frame.guard, items), node)]


def _likeness(value: Value) -> Hashable:
    thing = value.thing
    if isinstance(thing, Const):
        return (
            value.origin
            if "claude" in str(thing.value)[:80] or type(thing.value) is not str
            else str
        )
    if isinstance(thing, Part):
        return thing.call.site, thing.role, thing.kind
    return (
        thing.site if isinstance(thing, Container) else getattr(thing, "node", type(thing).__name__)
    )


def _method(t: Tracer, method: Method, args: Args, node: ast.AST) -> Values:
    base, name = method.receiver, method.name
    thing = base.thing
    if isinstance(thing, Part):
        return replies.call_method(t, method, args.positional, node)
    if isinstance(thing, Handle):
        return thing.library.call_method(t, base, name, args, node)
    if isinstance(thing, Instance | Class):
        return objects.inherited_method(t, base, name, args, node)
    if containers.has_method(thing, name):
        run = containers.dict_method if isinstance(thing, Mapping) else containers.list_method
        return run(t, base, name, args, node)
    if isinstance(thing, Function | Lazy):
        return outside.call_packed(t, [base], args, node)
    if isinstance(thing, Const):
        return builtins.string_method(t, base, name, args, node)
    return t.unknown(node, [base, *args.values])


def piped(t: Tracer, left: Values, right: Values, node: ast.AST) -> Values:
    """`prompt | model | parser`."""
    handles = [(v, "__or__", right) for v in left if isinstance(v.thing, Handle)]
    handles = handles or [(v, "__ror__", left) for v in right if isinstance(v.thing, Handle)]
    return [
        result.under(value.when)
        for value, name, other in handles
        for result in t.apply(t.attribute([value], name, node), [other], node)
    ]
