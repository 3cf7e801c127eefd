"""Values that come from outside the code: the environment, config files and the command line."""

from __future__ import annotations

import ast
import operator
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.models import parse_id
from opus_migrate.lint.tracer import conditions, constants, expressions, objects
from opus_migrate.lint.tracer.records import Frame
from opus_migrate.lint.tracer.values import (
    Args,
    Class,
    Const,
    Instance,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

DATA_SUFFIXES = (".yaml", ".yml", ".json", ".toml")
SETTING = r".*claude.*|[\d.]+"


def data_file(t: Tracer, path: str) -> Values:
    source = t.project.source(path)
    if path in t.project.unreadable:
        t.trace.needed.append(source)
        return []
    if path not in t.memo:
        t.memo[path] = expressions.read_data(t, Frame(source))
    return t.memo[path]


def environment(t: Tracer, names: Values, default: Values, node: ast.AST) -> Values:
    """A variable's value in the nearest `.env` files, or its default, or what production sets."""
    name = next((v.literal for v in t.force(names) if isinstance(v.literal, str)), "")
    found = [
        value
        for path in (t.project.env_files(str(t.frame.source.path), name) if name else [])
        for table in data_file(t, path)
        if isinstance(table.thing, Mapping)
        for value in table.thing.get(name)
        # Keys and placeholders are of no use here, and must never reach a report.
        if re.fullmatch(SETTING, str(value.literal)) or ("MODEL" in name and path.endswith(".env"))
    ]
    found += t.memo.get(("variable", name), [])  # The program set it.
    default = [value for value in default if value.literal not in (None, "")]
    return t.overridable(t.choice(t.hop(found + default, node)), node, f"env {name}")


def field(t: Tracer, cls: Class, statement: ast.AnnAssign, default: Values) -> Values:
    """A pydantic-settings field, which its variable overrides."""
    code = cls.frame.source.code(cls.node)
    prefix = re.search(r"env_prefix[\"']?\s*[=:]\s*[\"'](\w+)", code)
    name = (prefix[1] if prefix else "") + ast.unparse(statement.target)
    for keyword in getattr(statement.value, "keywords", []):
        if keyword.arg in ("alias", "validation_alias", "env"):
            name = str(getattr(keyword.value, "value", name))
    delimiter = re.search(r"env_nested_delimiter[\"']?\s*[=:]\s*[\"'](\w+)", code)
    kinds = t.force(t.eval(statement.annotation), steps=0) if delimiter else []
    if delimiter and kinds and isinstance(inner := kinds[0].thing, Class):
        return _nested(t, inner, name + delimiter[1], default, statement)
    return _from_variable(t, name, default, statement)


def _nested(t: Tracer, cls: Class, prefix: str, default: Values, node: ast.AST) -> Values:
    values = t.force(default) or objects.instantiate(t, cls, Args([], t.mapping(node)), node)
    for instance in (value.thing for value in values if isinstance(value.thing, Instance)):
        for inner in (
            statement for statement in cls.node.body if isinstance(statement, ast.AnnAssign)
        ):
            name = ast.unparse(inner.target)
            own = [value for value in instance.get(name) if isinstance(value.thing, Const)]
            with t.within(cls.frame, t.path):
                instance.entries[name] = _from_variable(t, prefix + name, own, inner)
    return values


def _from_variable(t: Tracer, name: str, default: Values, statement: ast.AnnAssign) -> Values:
    values = environment(t, t.constant(name.upper(), statement), default, statement)
    if ast.unparse(statement.annotation).startswith(("int", "float")):
        return constants.fold(t, number, [t.force(values)], statement, converts=True)
    return values


def number(text: object) -> float:
    return int(str(text)) if str(text).isdigit() else float(str(text))


def load(t: Tracer, given: Values, node: ast.AST) -> Values:
    """The contents of the data file whose name went into a call such as `yaml.safe_load`."""
    words = [value.literal for value in constants.texts(t, given) if len(value.literal) < 300]
    names = [word for word in words if word.endswith(DATA_SUFFIXES)]
    paths = [t.project.data_file(name, words, str(t.frame.source.path)) for name in names]
    found = [value for path in dict.fromkeys(paths) if path for value in data_file(t, path)]
    return t.choice(t.hop(found, node)) or t.unknown(node, given)


def add_argument(t: Tracer, parser: Opaque, args: Args, node: ast.AST) -> None:
    flags = [str(values[0].literal) for values in args.positional if values]
    flag = next((flag for flag in flags if flag.startswith("--")), flags[0] if flags else "")
    name = args.keywords.literal("dest") or flag.lstrip("-").replace("-", "_")
    default = [value for value in args.get(None, "default") if value.literal is not None]
    values = among(t, default, args.get(None, "choices"), node)
    namespace = options(t, parser, node)
    if t.matters(constant := args.get(None, "const"), 0):  # A flag that picks a model.
        earlier = [value for value in namespace.get(name) if isinstance(value.thing, Const)]
        values = t.choice(earlier + values + constant)
    namespace.entries[name] = t.overridable(values, node, "option")


def set_defaults(t: Tracer, parser: Opaque, args: Args, node: ast.AST) -> None:
    namespace = options(t, parser, node)
    for name, values in args.keywords.entries.items():
        if t.matters(values, 0) and all(isinstance(value.thing, Const) for value in values):
            # Each subcommand may have a default of its own.
            others = [v for v in namespace.get(name) if isinstance(v.thing, Const)]
            namespace.entries[name] = t.overridable(t.choice(others + values), node, "option")


def among(t: Tracer, default: Values, choices: Values, node: ast.AST) -> Values:
    """A default that must be one of some choices, with the other families that a user can pick."""
    if not choices or not any("claude" in str(v.literal) for v in t.force(default)):
        return default
    default = t.force(default)
    offered = t.elements(t.force(choices), node)
    offered = t.force(offered) or choices
    if not t.matters(default, 0):
        return t.choice(default + [v for v in offered if getattr(v.thing, "model", None)])
    for value in default:
        if getattr(value.thing, "model", None) and t.matters(offered, 0):
            conditions.gate(t, "member", value, offered, operator.eq, node)
    others = [v for v in offered if "claude" in str(v.literal) and not parse_id(v.literal)]
    return t.choice(default + others)


def check_annotation(t: Tracer, values: Values, annotation: ast.expr | None) -> None:
    """A model ID's `Literal[...]` type has to name the new ID too."""
    if annotation and getattr(annotation, "id", "") != "str" and t.matters(values, 0):
        for kind in t.force(t.eval(annotation), steps=0):
            inner = [kind, *getattr(kind.thing, "inputs", ())]  # Of `X | None`.
            among(t, values, [v for v in inner if isinstance(v.thing, Seq)], annotation)


def options(t: Tracer, parser: Opaque, node: ast.AST) -> Mapping:
    """The namespace of an argparse parser, which its groups and subparsers share."""
    root = [link for link in parser.chain() if link.args is not None][-1:] or [parser]
    key = (root[0], "options")
    if key not in t.memo:
        t.memo[key] = [Value(Mapping(t.site(node)), t.frame.source, node)]
    return t.memo[key][0].expect(Mapping)
