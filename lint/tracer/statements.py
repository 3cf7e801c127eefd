"""Runs statements. Both arms of an undecided test are run, each under its own guard."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from opus_migrate.lint.tracer import (
    access,
    calls,
    conditions,
    containers,
    expressions,
    matching,
    modules,
    objects,
    replies,
    settings,
    state,
)
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Call, Loop
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    Const,
    Container,
    Function,
    Item,
    Lazy,
    Opaque,
    Seq,
    Values,
    merged,
    parts_in,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

MAX_UNROLLED = 48
TURNS = 3  # An edit to a tool result shows only in the third request of a conversation.


def run(t: Tracer, node: ast.stmt) -> bool:
    handler = HANDLERS.get(type(node))
    return handler(t, node) is not False if handler else True


def assign(t: Tracer, target: ast.AST, values: Values) -> None:
    if isinstance(target, ast.Name):
        if t.frame.shared.get(target.id) is t.frame.module:
            state.note_change(t, None, values, target)
        bind(t, target.id, t.distinct(t.force(values) if "model" in target.id.lower() else values))
        replies.record_each(t, "bind", values, target, target.id)
    elif isinstance(target, ast.Attribute):
        access.store(
            t, t.eval(target.value), t.constant(target.attr, target), t.distinct(values), target
        )
    elif isinstance(target, ast.Subscript):
        if isinstance(target.slice, ast.Slice):
            containers.replace_slice(t, t.force(t.eval(target.value)), values, target)
        else:
            access.store(t, t.eval(target.value), t.eval(target.slice), values, target)
    elif isinstance(target, ast.Tuple | ast.List):
        if not any(isinstance(element, ast.Starred) for element in target.elts):
            for pieces in (
                v for v in values if isinstance(v.literal, list) and v.expect(Const).model
            ):
                count = t.constant(len(target.elts), target)
                conditions.gate(t, "unpacking", pieces, count, lambda got, n: len(got) == n, target)
        index = 0
        for position, element in enumerate(target.elts):
            if isinstance(element, ast.Starred):
                assign(t, element.value, values)
                index = position + 1 - len(target.elts)
            else:
                assign(t, element, access.subscript(t, values, t.constant(index, element), element))
                index += 1


def bind(t: Tracer, name: str, values: Values) -> None:
    t.frame.shared.get(name, t.frame).write(name, values, t.path)


def assignment(t: Tracer, node: ast.Assign | ast.AnnAssign) -> None:
    if node.value is None:
        return
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    values = t.eval(node.value)
    if isinstance(node.value, ast.BinOp) and t.loops and _counts(targets[0], node.value):
        values = _counter(t, values, node.value)
    if isinstance(node, ast.AnnAssign):
        settings.check_annotation(t, values, node.annotation)
    for target in targets:
        assign(t, target, values)


def _counts(target: ast.expr, value: ast.BinOp) -> bool:
    return (
        ast.unparse(target) == ast.unparse(value.left)
        if type(value.left) is type(target)
        else False
    )


def _counter(t: Tracer, values: Values, node: ast.AST) -> Values:
    """A number that is stepped may be anything later on, so no test of it is decided."""
    if any(isinstance(value.thing, Seq) or isinstance(value.literal, str) for value in values):
        return values
    return [t.value(changing(t, values), node)]


def changing(t: Tracer, inputs: Values) -> Opaque:
    thing = Opaque("?", inputs)
    thing.serial = next(t.clock)
    return thing


def augmented(t: Tracer, node: ast.AugAssign) -> None:
    old, given = t.eval(node.target), t.eval(node.value)
    if isinstance(node.op, ast.BitOr) or t.matters(given, 3):
        old = t.force(old)
    in_place = "update" if isinstance(node.op, ast.BitOr) else "extend"
    if any(containers.has_method(value.thing, in_place) for value in old):
        t.apply(t.attribute(old, in_place, node), [given], node)
        return
    values = expressions.operate(t, node.op, old, given, node)
    stepped = t.loops or not isinstance(node.target, ast.Name) or t.frame.shared
    assign(t, node.target, _counter(t, values, node) if stepped else values)


def expression(t: Tracer, node: ast.Expr) -> None:
    inner = node.value.value if isinstance(node.value, ast.Await) else node.value
    if isinstance(inner, ast.Call):
        calls.expression(t, inner, for_effect=True)
    elif not isinstance(inner, ast.Constant):
        replies.record_each(t, "escape", t.eval(inner), inner)  # A notebook shows it.


def returned(t: Tracer, node: ast.Return) -> bool:
    values = t.eval(node.value) if node.value else t.constant(None, node)
    replies.note_exit(t, node)
    t.frame.returns += [value.under(t.path.guard) for value in values]
    return False


def raised(t: Tracer, node: ast.Raise) -> bool:
    replies.note_exit(t, node)
    if node.exc and t.trace.follows_reply:
        t.eval(node.exc)
    return False


def jump(t: Tracer, node: ast.Break | ast.Continue) -> bool:
    if isinstance(node, ast.Break):
        replies.note_exit(t, node)
    if t.loops:
        t.loops[-1].broke |= isinstance(node, ast.Break)
        t.loops[-1].continued |= isinstance(node, ast.Continue)
    return False


def branches(t: Tracer, arms: list[tuple[Branch | None, Callable[[], bool]]]) -> bool:
    """Run each possible arm. If one alone reaches its end, what follows is on its path."""
    base, alive, dead = t.path, [], []
    for path, body in arms:
        if path:
            t.path = path
            if body():
                alive.append(t.path)
            else:
                dead.append(path)
    t.path = base
    if len(alive) == 1 and not dead:
        t.path = alive[0]
    elif len(alive) == len(dead) == 1:
        t.path = Branch(base, alive[0].guard - base.guard, dead[0].literals, not t.loops)
    return bool(alive)


def conditional(t: Tracer, node: ast.If) -> bool:
    if getattr(node.test, "id", getattr(node.test, "attr", "")) == "TYPE_CHECKING":
        return t.run(node.body)  # Its imports resolve annotations.
    yes, no = conditions.split(t, t.eval(node.test), node.test)
    return branches(t, [(yes, lambda: t.run(node.body)), (no, lambda: t.run(node.orelse))])


def rounds(t: Tracer, iterable: Values, node: ast.AST) -> Iterator[Item]:
    """What a loop's variable is on each round: every item that matters, or all of them at once."""
    iterable = t.force(iterable, steps=0)
    if any(isinstance(value.thing, Lazy) for value in iterable):
        items = [Item(t.lazy(node, lambda: _any(t, t.items(t.force(iterable), node)), iterable))]
    else:
        items = t.items(iterable, node)
        known = all(not isinstance(v.thing, Opaque) for item in items for v in item.values)
        few = len(items) <= (MAX_UNROLLED if t.matters(iterable, 3) or _has_ids(t, items) else 4)
        is_reply = any(isinstance(value.thing, Part) for item in items for value in item.values)
        has_time = is_reply or t.trace.steps < calls.DETOUR_STEPS // 2
        if items and few and (known or len(items) > 1) and has_time:
            yield from items
            return
    before = len(t.trace.calls)
    for turn in range(TURNS):
        when = t.maybe()
        values = _any(t, items) or t.unknown(node)
        if turn:
            values = [v.holding(changing(t, [v])) if type(v.thing) is Opaque else v for v in values]
        yield Item(values, when)
        if not _goes_round_again(t, before, turn):
            return


def _has_ids(t: Tracer, items: list[Item]) -> bool:
    return any(t.matters(item.values, 1) for item in items)


def _any(t: Tracer, items: list[Item]) -> Values:
    return t.choice(merged([value for item in items for value in item.values]))


def _goes_round_again(t: Tracer, calls_before: int, turn: int) -> bool:
    """A second round shows a retry's settings. A conversation gets a third, to replay a reply."""
    made = [call for call in t.trace.calls[calls_before:] if call.followed and not call.is_draft]
    if not made and not turn and len(t.trace.calls) > calls_before:
        # The next attempt may go to a larger model.
        held = (value for values in t.frame.names.values() for value in values)
        hops = (hop.node for model in t.trace.calls[-1].models for hop in model.trail())
        is_row = any(isinstance(getattr(node, "slice", None), ast.Name) for node in hops)
        return is_row or any(getattr(value.thing, "model", None) for value in held)
    if not made or t.trace.steps > calls.DETOUR_STEPS:
        return False
    repeats = sum(call.site == made[-1].site for call in t.trace.calls)
    is_kept = any(use.kind == "keep" for call in made for use in call.uses)
    if not is_kept and not any(_is_carried(t, call) for call in made):
        return repeats == 1
    return len(made) < TURNS or (turn == 0 and repeats < TURNS * 2)


def _is_carried(t: Tracer, call: Call) -> bool:
    """Whether a variable holds a list or dictionary with a piece of this reply."""
    held = [
        v for values in t.frame.names.values() for v in values if isinstance(v.thing, Container)
    ]
    return any(part.call is call and part.role in replies.WHOLE_ROLES for part in parts_in(held, 4))


def for_loop(t: Tracer, node: ast.For | ast.AsyncFor) -> bool:
    base, loops, alive = t.path, t.loops, True
    iterable = t.eval(node.iter)
    t.loops = (*loops, loop := Loop(t.site(node)))
    start = base
    for item in rounds(t, iterable, node.iter):
        t.path = start
        t.path = entered = t.optional(item.when)
        loop.start_round(item.values, t.path.guard, t.frame)
        loop.continued, sent = False, len(t.trace.calls)
        assign(t, node.target, item.values)
        finished = t.run(node.body)
        if finished and not loop.continued and (entered is start or len(t.trace.calls) > sent):
            start = t.path
        elif not finished and not loop.continued and entered is start:
            alive = loop.broke or start is not base
            break
    t.path, t.loops = base, loops
    if node.orelse:
        with t.within(t.frame, t.optional(t.maybe())):
            t.run(node.orelse)
    return alive


def while_loop(t: Tracer, node: ast.While) -> None:
    base, loops, before = t.path, t.loops, len(t.trace.calls)
    t.loops = (*loops, loop := Loop(t.site(node)))
    for turn in range(TURNS):
        if not conditions.assume(t, t.eval(node.test), node.test):
            break
        entered, loop.continued = t.path, False
        finished = t.run(node.body)
        if not (finished or loop.continued) or not _goes_round_again(t, before, turn):
            break
        if loop.continued:
            t.path = entered
            t.path = t.optional(t.maybe())
    t.path, t.loops = base, loops
    t.run(node.orelse)
    t.path = base


def attempt(t: Tracer, node: ast.Try) -> bool:
    base = t.path
    t.path = t.optional(t.maybe()) if node.handlers else base
    finished = t.run(node.body) and t.run(node.orelse)
    end, recovered = t.path, False
    for handler in node.handlers:
        t.path = base
        t.path = t.optional(t.maybe())
        if handler.name:
            bind(t, handler.name, t.unknown(handler))
        recovered |= t.run(handler.body)
    t.path = end if finished and not recovered else base
    return t.run(node.finalbody) and (finished or recovered)


def context(t: Tracer, node: ast.With | ast.AsyncWith) -> bool:
    for item in node.items:
        values = t.eval(item.context_expr)
        if item.optional_vars:
            yielded = [v.thing.values if isinstance(v.thing, Seq) else [v] for v in values]
            assign(t, item.optional_vars, [value for group in yielded for value in group])
    # A context manager can swallow what the body raises, as a retry helper does.
    return t.run(node.body) or not all(_is_reply(t, item) for item in node.items)


def _is_reply(t: Tracer, item: ast.withitem) -> bool:
    name = getattr(item.optional_vars, "id", "")
    return any(isinstance(value.thing, Part) for value in t.frame.names.get(name, []))


def delete(t: Tracer, node: ast.Delete) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            holders = t.force(t.eval(target.value))
            if isinstance(target.slice, ast.Slice):
                containers.replace_slice(t, holders, [], target)
            else:
                t.apply(t.attribute(holders, "pop", target), [t.eval(target.slice)], node)


def definition(t: Tracer, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = Function(node, t.frame)
    if t.frame.function:
        t.trace.closures.append(function)
    bind(t, node.name, [t.value(function, node)])


def declaration(t: Tracer, node: ast.Global | ast.Nonlocal) -> None:
    for name in node.names:
        frame = t.frame.module if isinstance(node, ast.Global) else t.frame.outer
        while frame and frame.outer and name not in frame.names:
            frame = frame.outer
        t.frame.shared[name] = frame or t.frame


def assertion(t: Tracer, node: ast.Assert) -> None:
    t.eval(node.test)


HANDLERS: dict[type, Callable[[Tracer, Any], bool | None]] = {
    ast.Assign: assignment,
    ast.AnnAssign: assignment,
    ast.AugAssign: augmented,
    ast.Expr: expression,
    ast.Return: returned,
    ast.Raise: raised,
    ast.Break: jump,
    ast.Continue: jump,
    ast.If: conditional,
    ast.For: for_loop,
    ast.AsyncFor: for_loop,
    ast.While: while_loop,
    ast.Try: attempt,
    ast.TryStar: attempt,
    ast.With: context,
    ast.AsyncWith: context,
    ast.Delete: delete,
    ast.FunctionDef: definition,
    ast.AsyncFunctionDef: definition,
    ast.Global: declaration,
    ast.Nonlocal: declaration,
    ast.Assert: assertion,
    ast.Match: lambda t, node: matching.match(t, node),
    ast.ClassDef: lambda t, node: objects.define_class(t, node),
    ast.Import: lambda t, node: modules.import_modules(t, node),
    ast.ImportFrom: lambda t, node: modules.import_names(t, node),
}
