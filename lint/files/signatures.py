"""Reads a function's parameters."""

import ast

from opus_migrate.lint.files.source import Function, Site


def signature(node: Function | ast.Lambda) -> list[tuple[ast.arg, ast.expr | None]]:
    spec = node.args
    positional = spec.posonlyargs + spec.args
    defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
    return [*zip(positional + spec.kwonlyargs, [*defaults, *spec.kw_defaults], strict=True)]


def default_of(parameter: Site) -> str | None:
    function = parameter.scope
    pairs = signature(function) if not isinstance(function, ast.Module) else []
    return next(
        (ast.unparse(value) for arg, value in pairs if arg is parameter.node and value), None
    )
