"""Folds strings and numbers. A result made from a model ID is worked out for the target too."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

from opus_migrate.lint.models import parse_id
from opus_migrate.lint.tracer.paths import Guard, compatible
from opus_migrate.lint.tracer.values import Const, Opaque, Value, Values, merged

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

MAX_COMBINATIONS = 64
MAX_TEXT = 100_000
OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: lambda base, power: base ** min(power, 64),
}
STRING_METHODS = frozenset({
    "lower", "upper", "casefold", "strip", "lstrip", "rstrip", "replace", "removeprefix",
    "removesuffix", "split", "rsplit", "partition", "rpartition", "title",
})  # fmt: skip


def literal(t: Tracer, value: object, node: ast.AST) -> Const:
    model_id = parse_id(value)
    if not model_id:
        return Const(value)
    target = t.project.target
    moved = model_id.moved_to(target) if model_id.is_before(target) else value
    return Const(value, moved, t.site(node))


def combinations(groups: list[Values]) -> Iterator[tuple[tuple[Value, ...], Guard]]:
    """Each way to take one alternative from every group that can happen together."""
    for values in product(*groups):
        when: Guard = frozenset()
        for value in values:
            if not compatible(when, value.when):
                break
            when |= value.when
        else:
            yield values, when


def fold(
    t: Tracer,
    compute: Callable[..., Any],
    groups: list[Values],
    node: ast.AST,
    type_name: str = "",
    converts: bool = False,
) -> Values:
    """Apply a pure function. One that `converts` keeps the trail of its first operand."""
    inputs = [value for group in groups for value in group]
    has_constants = all(any(isinstance(v.thing, Const) for v in group) for group in groups)
    if not has_constants or prod(map(len, groups)) > MAX_COMBINATIONS:
        return t.unknown(node, inputs, type_name)
    results = []
    for values, when in combinations(groups):
        thing = _folded(t, compute, values, node) or Opaque("?", values, type_name)
        results.append(Value(thing, t.frame.source, node, values[0] if converts else None, when))
    return merged(results) or t.unknown(node, inputs, type_name)


def _folded(
    t: Tracer, compute: Callable[..., Any], values: tuple[Value, ...], node: ast.AST
) -> Const | None:
    operands = [value.thing for value in values if isinstance(value.thing, Const)]
    if len(operands) < len(values):
        return None
    subject = next((operand for operand in operands if operand.model), None)
    try:
        result = compute(*(operand.value for operand in operands))
        moved = subject and compute(*(o.moved if o is subject else o.value for o in operands))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None
    if isinstance(result, str) and len(result) > MAX_TEXT:
        return None
    if isinstance(result, int) and result.bit_length() > 256:
        return None
    return Const(result, moved, subject.model) if subject else literal(t, result, node)


def arithmetic(t: Tracer, op: ast.operator, left: Values, right: Values, node: ast.AST) -> Values:
    type_name = "str" if any(map(is_text, left + right)) and not isinstance(op, ast.Div) else ""
    if type(op) not in OPERATORS or (type_name and not isinstance(op, ast.Add)):
        return t.unknown(node, left + right, type_name)
    return fold(t, OPERATORS[type(op)], [left, right], node, type_name)


def is_text(value: Value) -> bool:
    return isinstance(value.literal, str) or getattr(value.thing, "type_name", "") == "str"


def joined(t: Tracer, pieces: list[Values], node: ast.AST) -> Values:
    """An f-string. An unknown piece, such as a region, does not hide the model ID beside it."""
    if any("opus" in str(value.literal) for piece in pieces for value in piece):
        known = [[v for v in piece if isinstance(v.thing, Const)] for piece in pieces]
        if not all(known):
            filled = [piece or t.constant("x", node) for piece in known]
            guesses = fold(t, _concatenate, filled, node, "str")
            if all(parse_id(guess.literal) for guess in guesses):
                return guesses
    return fold(t, _concatenate, pieces, node, "str")


def _concatenate(*pieces: object) -> str:
    return "".join(map(str, pieces))


def texts(t: Tracer, values: Values, depth: int = 8) -> Iterator[Value]:
    """The string constants that these were built from, in order."""
    seen = set()
    pending = [(value, depth) for value in reversed(t.force(values))]
    while pending:
        value, left = pending.pop()
        if isinstance(value.literal, str):
            yield value
        elif left and isinstance(value.thing, Opaque) and value.thing not in seen:
            seen.add(value.thing)
            pending += [(part, left - 1) for part in reversed(t.force(list(value.thing.inputs)))]
