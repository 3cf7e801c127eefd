"""Binds a function's parameters, from a call's arguments or, with no caller in view, from what
its signature says."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.tracer import catalogues, objects, settings
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Args,
    Class,
    Function,
    FunctionNode,
    Item,
    Mapping,
    Opaque,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

PLAIN_TYPES = frozenset({"str", "int", "float", "bool", "list", "dict"})


def no_caller(t: Tracer, node: ast.AST) -> Args:
    """Arguments that stand for any caller's."""
    args = Args([], t.mapping(node), starred=True)
    args.keywords.unknown = t.overridable([], node, "caller", is_open=True)
    return args


def is_open(args: Args) -> bool:
    return any(getattr(value.thing, "path", "") == "?caller" for value in args.keywords.unknown)


def bind(t: Tracer, function: Function, args: Args) -> None:
    """Bind parameters in the current frame, which is the function's."""
    spec, names = function.node.args, t.frame.names
    given = [[function.receiver], *args.positional] if function.receiver else args.positional
    t.frame.receiver = given[0] if function.owner and given else []
    by_position = len(spec.posonlyargs + spec.args)
    for index, (parameter, default) in enumerate(signature(function.node)):
        entries = given[index] if index < min(by_position, len(given)) else None
        entries = (
            entries or args.keywords.entries.get(parameter.arg) or [t.value(ABSENT, parameter)]
        )
        values = []
        for value in entries:
            if value.thing is not ABSENT:
                values.append(value)
            else:
                omitted = _omitted(t, function, parameter, default, args)
                values += [fallback.under(value.when) for fallback in omitted]
        names[parameter.arg] = t.distinct(t.hop(values, parameter))
        settings.check_annotation(t, values, parameter.annotation)
    if spec.vararg:
        extra = [Item(values) for values in given[by_position:]]
        names[spec.vararg.arg] = t.sequence(extra, spec.vararg)
    if spec.kwarg:
        rest = Mapping(t.site(spec.kwarg), t.path.guard)
        rest.entries = {k: v for k, v in args.keywords.entries.items() if k not in names}
        rest.unknown = list(args.keywords.unknown)
        names[spec.kwarg.arg] = [t.value(rest, spec.kwarg)]


def _omitted(
    t: Tracer, function: Function, parameter: ast.arg, default: ast.expr | None, args: Args
) -> Values:
    with t.within(function.closure, t.path):
        values = _option_default(t, function.node, parameter.arg)
        from_command_line = bool(values)
        values = values or (t.eval(default) if default else [])
        if values and not (args.keywords.unknown or args.starred or from_command_line):
            return values
        unseen = any(getattr(value.thing, "is_open", False) for value in args.keywords.unknown)
        return from_outside(t, values, parameter.annotation, parameter, unseen)


def from_outside(
    t: Tracer, default: Values, annotation: ast.expr | None, node: ast.AST, unseen: bool
) -> Values:
    """A default and whatever may replace it, made as exact as the annotation allows."""
    values = t.overridable(default, node, "parameter", unseen)
    unknown = values[-1].expect(Opaque)
    kind = _annotated(annotation)
    name = getattr(kind, "id", "").lower()
    if name in PLAIN_TYPES:
        unknown.type_name = name
    elif kind and unseen and name != "any":
        classes, stand_in = t.eval(kind), values.pop()

        def typed() -> Values:
            for cls in t.force(classes):
                if isinstance(cls.thing, Class) and (offered := catalogues.offer(t, cls.thing)):
                    return offered
                if isinstance(cls.thing, Class) and not objects.is_interface(t, cls.thing):
                    return objects.instantiate(t, cls.thing, no_caller(t, node), node)
                if isinstance(cls.thing, Opaque) and cls.thing.path.startswith("anthropic."):
                    unknown.path = f"{cls.thing.path}()"
            return [stand_in]

        later = [t.lazy(node, typed, [stand_in])[0].under(stand_in.when)]
        # A test can narrow a catalogue's rows only if they are there before it.
        values += t.force(later) if catalogues.is_open(t, getattr(kind, "id", "")) else later
    return values


def _annotated(annotation: ast.expr | None) -> ast.expr | None:
    """The class in `X`, `"X"`, `X | None`, `Optional[X]`, `Annotated[X, ...]` or `list[...]`."""
    match annotation:
        case ast.Constant(value=str(text)) if text.isidentifier():
            return ast.copy_location(ast.Name(text, ast.Load()), annotation)
        case ast.BinOp(left=inner, right=ast.Constant(value=None)):
            return _annotated(inner)
        case ast.Subscript(value=outer, slice=inner):
            if ast.unparse(outer).endswith(("Optional", "Annotated")):
                return _annotated(inner.elts[0] if isinstance(inner, ast.Tuple) else inner)
            return _annotated(outer)
        case ast.Name() | ast.Attribute():
            return annotation
    return None


def _option_default(t: Tracer, node: FunctionNode, name: str) -> Values:
    """The default that a `@click.option` decorator gives this parameter."""
    for decorator in getattr(node, "decorator_list", []):
        if isinstance(decorator, ast.Call) and getattr(decorator.func, "attr", "") == "option":
            flags = [str(getattr(flag, "value", "")) for flag in decorator.args]
            if name in (flag.lstrip("-").replace("-", "_") for flag in flags):
                given = {keyword.arg: keyword.value for keyword in decorator.keywords}
                default = t.eval(given["default"]) if "default" in given else []
                choices = [v for a in getattr(given.get("type"), "args", [])[:1] for v in t.eval(a)]
                return settings.among(t, default, choices, decorator)
    return []
