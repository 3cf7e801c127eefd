"""Evaluates expressions. Each result's own site is the node that was asked for."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from opus_migrate.lint.tracer import (
    access,
    calls,
    conditions,
    constants,
    containers,
    modules,
    replies,
    statements,
)
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Frame, Loop
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Function,
    Handle,
    Item,
    Lazy,
    Mapping,
    Mutation,
    Opaque,
    Seq,
    Values,
    merged,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def other(t: Tracer, node: ast.expr) -> Values:
    parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return t.unknown(node, [value for part in parts for value in t.eval(part)])


def constant(t: Tracer, node: ast.Constant) -> Values:
    return [t.value(constants.literal(t, node.value, node), node)]


def name(t: Tracer, node: ast.Name) -> Values:
    frame: Frame | None = t.frame
    while frame:
        if node.id in frame.names:
            values = t.hop(frame.read(node.id, t.path), node)
            for value in values:
                lazy = value.thing
                if isinstance(lazy, Lazy) and (lazy.result or modules.is_wanted(t, lazy)):
                    return t.possible(t.force(values))
            return values or t.unknown(node)
        frame = frame.outer
    for module in t.force(t.frame.module.star_imports):
        if found := modules.member(t, module.thing, node.id, node):
            return t.hop(found, node)
    return [t.value(modules.outside(t, f"builtins.{node.id}"), node)]


def attribute(t: Tracer, node: ast.Attribute) -> Values:
    return t.attribute(t.eval(node.value), node.attr, node)


def subscript(t: Tracer, node: ast.Subscript) -> Values:
    base = t.eval(node.value)
    if isinstance(node.slice, ast.Slice):
        bounds = [t.eval(end) if end else [] for end in (node.slice.lower, node.slice.upper)]
        return t.when_needed(node, base, lambda: containers.sliced(t, t.force(base), bounds, node))
    return access.subscript(t, base, t.eval(node.slice), node)


def dictionary(t: Tracer, node: ast.Dict) -> Values:
    mapping = t.mapping(node)
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.spread(t, mapping, t.eval(value), value)
        else:
            containers.define(t, mapping, t.eval(key), t.eval(value))
    return [t.value(mapping, node)]


def display(t: Tracer, node: ast.List | ast.Tuple | ast.Set) -> Values:
    seq = Seq(t.site(node), t.path.guard, [])
    for element in node.elts:
        if isinstance(element, ast.Starred):
            containers.absorb(t, seq, t.force(t.eval(element.value)), element.value)
        else:
            seq.items.append(Item(t.eval(element)))
    return [t.value(seq, node)]


def comprehension(t: Tracer, node: Comprehension) -> Values:
    result = Seq(t.site(node), t.path.guard, [])
    table = t.mapping(node)
    frame = Frame(t.frame.source, t.frame, t.path.guard)
    frame.stack, frame.detours, frame.function = t.frame.stack, t.frame.detours, t.frame.function

    def produce(clauses: list[ast.comprehension], iterable: Values) -> None:
        clause, base, loops = clauses[0], t.path, t.loops
        containers.inherit(result, iterable)
        t.loops = (*loops, loop := Loop(t.site(node)))
        for item in statements.rounds(t, iterable, clause.iter):
            t.path = base
            t.path = entered = t.optional(item.when)
            loop.start_round(item.values, t.path.guard, t.frame)
            statements.assign(t, clause.target, item.values)
            if not all(conditions.assume(t, t.eval(test), test) for test in clause.ifs):
                continue
            if t.path is not entered and isinstance(clause.target, ast.Tuple):
                # A filter on the index keeps other items as the list grows.
                result.mutations.append(Mutation(next(t.clock), t.site(node), "filter"))
            if clauses[1:]:
                produce(clauses[1:], t.eval(clauses[1].iter))
            elif isinstance(node, ast.DictComp):
                containers.define(t, table, t.eval(node.key), t.eval(node.value))
            else:
                result.items.append(Item(t.eval(node.elt), t.path.guard))
        t.path, t.loops = base, loops

    def compute() -> Values:
        with t.within(frame, t.path):
            produce(node.generators, t.force(first))
        return [t.value(table if isinstance(node, ast.DictComp) else result, node)]

    first = t.eval(node.generators[0].iter)
    # A call inside may be a request, which must not wait until someone needs the result.
    is_waiting = any(isinstance(value.thing, Lazy) for value in first)
    if is_waiting and not any(isinstance(child, ast.Call) for child in ast.walk(node)):
        return t.when_needed(node, first, compute)
    return compute()


def conditional(t: Tracer, node: ast.IfExp) -> Values:
    results: Values = []
    for path, arm in zip(
        conditions.split(t, t.eval(node.test), node.test), (node.body, node.orelse), strict=True
    ):
        if path:
            with t.within(t.frame, path):
                results += [value.under(path.guard) for value in t.eval(arm)]
    return t.hop(merged(results), node)


def boolean(t: Tracer, node: ast.BoolOp) -> Values:
    stops_on = isinstance(node.op, ast.Or)
    results: Values = []
    base = t.path
    for operand in node.values[:-1]:
        values = t.eval(operand)
        paths = conditions.split(t, values, operand)
        stop, go_on = paths if stops_on else paths[::-1]
        if stop:
            results += [
                conditions.known_as(value, stops_on).under(stop.guard)
                for value in values
                if conditions.truth(t, value) in (None, stops_on)
            ]
        if not go_on:
            break
        t.path = go_on
    else:
        results += [value.under(t.path.guard) for value in t.eval(node.values[-1])]
    t.path = base
    return t.hop(merged(results), node)


def unary(t: Tracer, node: ast.UnaryOp) -> Values:
    values = t.eval(node.operand)
    if not isinstance(node.op, ast.Not):
        negate = isinstance(node.op, ast.USub)
        return constants.fold(t, (lambda x: -x) if negate else (lambda x: x), [values], node)
    paths = conditions.split(t, values, node.operand)
    return [
        t.constant(result, node)[0].under(path.guard)
        for result, path in zip((False, True), paths, strict=True)
        if path
    ]


def binary(t: Tracer, node: ast.BinOp) -> Values:
    spine = [node]  # A long chain of `+` is deep only on its left.
    while isinstance(spine[-1].left, ast.BinOp):
        spine.append(spine[-1].left)
    values = t.eval(spine[-1].left)
    for step in reversed(spine):
        values = operate(t, step.op, values, t.eval(step.right), step)
    return values


def operate(t: Tracer, op: ast.operator, left: Values, right: Values, node: ast.AST) -> Values:
    def compute() -> Values:
        first, second = t.force(left), t.force(right)
        kinds = {type(value.thing) for value in first + second}
        if Handle in kinds and isinstance(op, ast.BitOr):
            return calls.piped(t, first, second, node)
        if Seq in kinds and isinstance(op, ast.Add):
            return containers.concatenated(t, first, second, node)
        if Mapping in kinds and isinstance(op, ast.BitOr):
            mapping = t.mapping(node)
            for operand in (first, second):
                containers.spread(t, mapping, operand, node)
            return [t.value(mapping, node)]
        return constants.arithmetic(t, op, first, second, node)

    return t.when_needed(node, left + right, compute)


def formatted(t: Tracer, node: ast.JoinedStr) -> Values:
    pieces = [
        t.eval(piece.value) if isinstance(piece, ast.FormattedValue) else t.eval(piece)
        for piece in node.values
    ]
    inputs = [value for piece in pieces for value in piece]
    return t.when_needed(
        node, inputs, lambda: constants.joined(t, [t.force(piece) for piece in pieces], node)
    )


def walrus(t: Tracer, node: ast.NamedExpr) -> Values:
    values = t.eval(node.value)
    statements.assign(t, node.target, values)
    return t.hop(values, node)


def function(t: Tracer, node: ast.Lambda) -> Values:
    t.trace.closures.append(closure := Function(node, t.frame))
    return [t.value(closure, node)]


def passthrough(t: Tracer, node: ast.Await | ast.Starred) -> Values:
    return t.hop(t.eval(node.value), node)


def yielded(t: Tracer, node: ast.Yield | ast.YieldFrom) -> Values:
    values = t.eval(node.value) if node.value else []
    if isinstance(node, ast.YieldFrom):
        t.frame.yields += [(v, when | t.path.guard) for v, when in t.items(values, node.value)]
    else:
        t.frame.yields.append((values, t.path.guard))
    replies.leave_view(t, values, node, "emit")
    return t.unknown(node)


def data(t: Tracer, node: ast.AST, seen: dict[ast.AST, Values]) -> Values:
    """A data file's literal. An alias is the same object, so it is never expanded."""
    if node not in seen:
        seen[node] = [t.value(Opaque(), node)]
        if isinstance(node, ast.Dict):
            mapping = t.mapping(node)
            for key, value in zip(node.keys, node.values, strict=True):
                if key is None:
                    containers.spread(t, mapping, data(t, value, seen), value)
                else:
                    containers.define(t, mapping, data(t, key, seen), data(t, value, seen))
            seen[node] = [t.value(mapping, node)]
        elif isinstance(node, ast.List):
            seen[node] = t.sequence([Item(data(t, item, seen)) for item in node.elts], node)
        elif isinstance(node, ast.Constant):
            seen[node] = constant(t, node)
    return [value for value in seen[node] if value.thing is not ABSENT]


def read_data(t: Tracer, frame: Frame) -> Values:
    with t.within(frame, Branch()):
        roots = [node.value for node in frame.source.tree.body if isinstance(node, ast.Expr)]
        return [value for root in roots for value in data(t, root, {})]


HANDLERS: dict[type, Callable[[Tracer, Any], Values]] = {
    ast.Constant: constant,
    ast.Name: name,
    ast.Attribute: attribute,
    ast.Subscript: subscript,
    ast.Call: lambda t, node: calls.expression(t, node),
    ast.Dict: dictionary,
    ast.List: display,
    ast.Tuple: display,
    ast.Set: display,
    ast.ListComp: comprehension,
    ast.SetComp: comprehension,
    ast.DictComp: comprehension,
    ast.GeneratorExp: comprehension,
    ast.IfExp: conditional,
    ast.BoolOp: boolean,
    ast.UnaryOp: unary,
    ast.BinOp: binary,
    ast.Compare: lambda t, node: conditions.comparison(t, node),
    ast.JoinedStr: formatted,
    ast.NamedExpr: walrus,
    ast.Lambda: function,
    ast.Await: passthrough,
    ast.Starred: passthrough,
    ast.Yield: yielded,
    ast.YieldFrom: yielded,
}
