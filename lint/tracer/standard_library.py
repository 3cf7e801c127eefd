"""What the standard library, and a few settings libraries, do to traced values."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import (
    access,
    conditions,
    containers,
    modules,
    objects,
    replies,
    settings,
)
from opus_migrate.lint.tracer.known_calls import handles
from opus_migrate.lint.tracer.values import (
    Args,
    Const,
    Instance,
    Item,
    Mapping,
    Opaque,
    Partial,
    Values,
    merged,
    names_claude,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


@handles("re.search", "re.match", "re.fullmatch")
def _pattern(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    return pattern_test(t, args.get(0, "pattern"), args.get(1, "string"), node)


def pattern_test(t: Tracer, patterns: Values, texts: Values, node: ast.AST) -> Values | None:
    conditions.note_open_gate(t, texts, patterns)
    if not any(getattr(text.thing, "model", None) for text in texts):
        return None
    method = getattr(re, getattr(getattr(node, "func", None), "attr", ""), re.search)

    def matches(text: str, pattern: str) -> bool:
        try:
            return len(text) < 200 and bool(method(pattern, text))
        except re.error:
            return False

    found = []
    for text in texts:
        known = isinstance(text.thing, Const)
        outcomes = (
            conditions.gate(t, "pattern", text, t.force(patterns), matches, node) if known else []
        )
        for result, when in outcomes or [(None, frozenset())]:
            thing = Opaque() if result is None else t.mapping(node) if result else Const(None)
            if isinstance(thing, Mapping):
                thing.entries["matched"], thing.unknown = [text], t.unknown(node)
            found.append(t.value(thing, node).under(when | text.when))
    return found


def context_variable(
    t: Tracer, variable: Opaque, name: str, args: Args, node: ast.AST
) -> Values | None:
    """A context variable holds its default, or anything that was set so far."""
    default = variable.args.get(None, "default") if variable.args else []
    held = t.memo.setdefault((variable, "held"), default)
    if name == "set":
        t.memo[variable, "held"] = merged(held + args.get(0))
    known = t.force(held + args.get(0), steps=0) if name == "get" else []
    return t.choice(known) if any(map(names_claude, known)) else None


def named_tuple(t: Tracer, declared: Args, args: Args, node: ast.AST) -> Values | None:
    """An instance of `namedtuple(...)`, with each field under its name and its position."""
    listed = declared.get(1, "field_names")
    words = listed + t.elements(listed, node)
    text = " ".join(value.literal for value in words if isinstance(value.literal, str))
    made = t.mapping(node)
    for index, name in enumerate(re.findall(r"\w+", text)):
        made.entries[name] = made.entries[index] = args.get(index, name) or t.unknown(node)
    return [t.value(made, node)] if any(map(names_claude, args.values)) else None


@handles("typing.cast")
def _cast(t: Tracer, args: Args, node: ast.AST) -> Values:
    return args.get(1)


@handles(
    "textwrap.dedent", "inspect.cleandoc", "asyncio.run", "asyncio.wait_for", "asyncio.shield",
    "asyncio.create_task", "asyncio.ensure_future", "asyncio.as_completed", "tqdm.tqdm",
    "concurrent.futures.as_completed", "tqdm.auto.tqdm", "contextlib.closing",
    "omegaconf.OmegaConf.to_container",
)  # fmt: skip
def _same(t: Tracer, args: Args, node: ast.AST) -> Values:
    return args.get(0)


@handles("asyncio.gather")
def _gather(t: Tracer, args: Args, node: ast.AST) -> Values:
    return t.sequence([Item(values) for values in args.positional], node, ordered=False)


@handles("copy.copy", "copy.deepcopy")
def _copy(t: Tracer, args: Args, node: ast.AST) -> Values:
    depth = 6 if "deep" in ast.unparse(getattr(node, "func", node)) else 0
    return [containers.copied(t, value, node, depth) for value in t.force(args.get(0))]


@handles("functools.partial")
def _partial(t: Tracer, args: Args, node: ast.AST) -> Values:
    return [t.value(Partial(args.get(0), Args(args.positional[1:], args.keywords)), node)]


@handles("dataclasses.asdict", "vars", "dataclasses.replace")
def _fields(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    name = "_replace" if args.keywords.entries else "dict"
    found = [
        result
        for value in t.force(args.get(0))
        for result in (
            objects.inherited_method(t, value, name, args, node)
            if isinstance(value.thing, Instance)
            else replies.plain([value]) or [value]
        )
    ]
    return found or None


@handles("dataclasses.field", "pydantic.Field", "attrs.field", "attr.ib", "sqlmodel.Field")
def _field_default(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    if factory := args.get(None, "default_factory", "factory"):
        return t.apply(factory, [], node)
    return [value for value in args.get(0, "default") if value.literal is not ...] or None


@handles("typer.Option", "typer.Argument", "fastapi.Query", "fastapi.Form")
def _option_default(t: Tracer, args: Args, node: ast.AST) -> Values:
    default = [value for value in args.get(0, "default") if value.literal is not ...]
    return t.overridable(default, node, "option")


@handles("os.getenv", "os.environ.get", "decouple.config")
def _environment(t: Tracer, args: Args, node: ast.AST) -> Values:
    return settings.environment(t, args.get(0, "key"), args.get(1, "default"), node)


@handles("os.environ.setdefault")
def _default_environment(t: Tracer, args: Args, node: ast.AST) -> Values:
    found = settings.environment(t, args.get(0), args.get(1), node)
    access.store(
        t, [t.value(modules.outside(t, "os.environ"), node)], args.get(0), args.get(1), node
    )
    return found


@handles(
    "json.load", "json.loads", "orjson.loads", "yaml.safe_load", "yaml.load", "yaml.full_load",
    "tomllib.load", "tomllib.loads", "tomli.load", "tomli.loads", "toml.load", "toml.loads",
    "omegaconf.OmegaConf.load",
)  # fmt: skip
def _parse(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    given = args.get(0)
    if any(getattr(value.thing, "role", "") in ("wrapper", "message", "event") for value in given):
        return [
            decoded
            for value in replies.plain(given)
            for decoded in (replies.decoded(t, value, node) or [value])
        ]
    texts = [value.thing for value in given if isinstance(value.thing, Opaque)]
    if dumped := [text.args for text in texts if text.path == "json.dumps()" and text.args]:
        return [containers.copied(t, v, node, 6) for args in dumped for v in t.force(args.get(0))]
    if any(getattr(value.thing, "parts", ()) for value in given):
        return None
    return t.lazy(node, lambda: settings.load(t, given, node), given)
