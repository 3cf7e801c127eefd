"""Runs `match` statements as the chains of tests that they stand for."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import access, conditions, reflection, statements
from opus_migrate.lint.tracer.values import Item, Values

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def match(t: Tracer, node: ast.Match) -> bool:
    subject = t.eval(node.subject)

    def from_case(index: int) -> bool:
        if index == len(node.cases):
            return True
        case = node.cases[index]
        test = _matches(t, case.pattern, t.possible(subject))
        if case.guard and any(value.literal is not False for value in test):
            test = _both(t, test, t.eval(case.guard), case.guard)
        yes, no = conditions.split(t, test, case.pattern)
        arms = [(yes, lambda: t.run(case.body)), (no, lambda: from_case(index + 1))]
        return statements.branches(t, arms)

    return from_case(0)


def _both(t: Tracer, first: Values, second: Values, node: ast.AST) -> Values:
    if all(value.literal is True for value in first):
        return second
    if all(value.literal is True for value in second) or all(v.literal is False for v in first):
        return first
    return second if all(v.literal is False for v in second) else t.unknown(node)


def _matches(t: Tracer, pattern: ast.pattern, subject: Values) -> Values:
    """Bind the pattern's names, and give the result of its test."""
    result = t.constant(True, pattern)
    parts: list[tuple[ast.pattern, Values]] = []
    match pattern:
        case ast.MatchValue(value=value):
            return conditions.compare(t, ast.Eq(), subject, t.eval(value), pattern)
        case ast.MatchSingleton(value=literal):
            return conditions.compare(t, ast.Is(), subject, t.constant(literal, pattern), pattern)
        case ast.MatchOr(patterns=options):
            if all(isinstance(option, ast.MatchValue) for option in options):
                items = [Item(t.eval(o.value)) for o in options if isinstance(o, ast.MatchValue)]
                return conditions.compare(t, ast.In(), subject, t.sequence(items, pattern), pattern)
            found = [value for option in options for value in _matches(t, option, subject)]
            return [value for value in found if value.literal is not False] or found
        case ast.MatchAs(pattern=inner, name=name):
            if name:
                statements.bind(t, name, subject)
            parts = [(inner, subject)] if inner else []
        case ast.MatchClass(cls=cls, kwd_attrs=names, kwd_patterns=patterns):
            result = reflection.instance_test(t, subject, t.eval(cls), pattern)
            if any(value.literal is not False for value in result):
                fields = [access.optional(t, subject, name, pattern) for name in names]
                parts = list(zip(patterns, fields, strict=True))
        case ast.MatchMapping(keys=keys, patterns=patterns):
            fields = [access.optional(t, subject, getattr(k, "value", ""), k) for k in keys]
            parts = list(zip(patterns, fields, strict=True))
        case ast.MatchSequence(patterns=patterns):
            result = t.unknown(pattern)
            for index, inner in enumerate(patterns):
                if isinstance(inner, ast.MatchStar):
                    break
                parts.append((inner, access.subscript(t, subject, t.constant(index, inner), inner)))
    for inner, values in parts:
        test = _matches(t, inner, values) if values else t.constant(False, inner)
        result = _both(t, result, test, pattern)
    return result
