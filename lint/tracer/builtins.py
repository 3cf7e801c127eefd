"""What the built-in functions and the standard library do to traced values."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import (
    access,
    conditions,
    constants,
    containers,
    objects,
    replies,
    settings,
    statements,
)
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    Args,
    Class,
    Const,
    Instance,
    Item,
    Mapping,
    Opaque,
    Partial,
    Seq,
    Value,
    Values,
    merged,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

    Handler = Callable[[Tracer, Args, ast.AST], Values | None]

HANDLERS: dict[str, Handler] = {}


def handles(*paths: str) -> Callable[[Handler], Handler]:
    """Register a function's model. It returns None to leave the call unknown."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update({p if "." in p else f"builtins.{p}": handler for p in paths})
        return handler

    return register


def string_method(t: Tracer, text: Value, name: str, args: Args, node: ast.AST) -> Values:
    if name in ("startswith", "endswith"):
        return conditions.affix(t, text, name, args.get(0), node)
    if name in constants.STRING_METHODS:
        operands = [[text], *args.positional]
        return constants.fold(t, lambda s, *a: getattr(s, name)(*a), operands, node, "str", True)
    if name == "format" and getattr(text.thing, "model", None) is None and "claude" in text.literal:
        return constants.fold(t, str.format, [[text], *args.positional], node, "str")
    return t.unknown(node, [text, *args.values], "str")


@handles("int", "float", "str", "bool")
def _convert(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    name = getattr(getattr(node, "func", None), "id", "")
    convert = {"int": int, "float": float, "str": str, "bool": bool}.get(name)
    given = args.get(0)
    if not convert or not given:
        return None
    if name == "str" and all(getattr(value.thing, "role", "") == "name" for value in given):
        return given
    replies.record_each(t, "escape", given, node, name)
    return t.when_needed(
        node, given, lambda: constants.fold(t, convert, [t.force(given)], node, name, True)
    )


@handles("min", "max")
def _extreme(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    if len(args.positional) < 2:
        return None
    pick = max if getattr(getattr(node, "func", None), "id", "") == "max" else min

    def compute() -> Values:
        groups = [t.force(group)[:4] for group in args.positional[:3]]
        found = []
        for values, when in constants.combinations(groups):
            numbers = [value for value in values if isinstance(value.literal, int | float)]
            best = pick(numbers, key=lambda value: value.literal, default=None)
            # An upper bound is known even if the other operand is not.
            known = best and (len(numbers) == len(values) or pick is min)
            found.append((best if best and known else t.unknown(node, values)[0]).under(when))
        return found

    return t.when_needed(node, args.values, compute)


@handles("len")
def _length(t: Tracer, args: Args, node: ast.AST) -> Values:
    replies.record_each(t, "test", args.get(0), node)
    size = Opaque("?", [value for value in args.get(0) if isinstance(value.thing, Opaque)])
    size.serial = sum(len(v.thing.items) for v in args.get(0) if isinstance(v.thing, Seq))
    return [t.value(size, node)]


@handles("dict", "collections.OrderedDict", "types.SimpleNamespace", "types.MappingProxyType")
def _dictionary(t: Tracer, args: Args, node: ast.AST) -> Values:
    given = args.get(0)
    if not given:
        return [t.value(args.keywords, node)]
    if not args.keywords.entries and all(isinstance(value.thing, Part) for value in given):
        return _plain(given)
    mapping = t.mapping(node)
    for values in (given, [t.value(args.keywords, node)]):
        containers.spread(t, mapping, values, node)
    return [t.value(mapping, node)]


def _plain(values: Values) -> Values:
    return [v.holding(v.thing.as_plain()) for v in values if isinstance(v.thing, Part)]


@handles("collections.defaultdict")
def _default_dictionary(t: Tracer, args: Args, node: ast.AST) -> Values:
    mapping = t.mapping(node)
    mapping.unknown = t.force(t.apply(args.get(0), [], node))
    return [t.value(mapping, node)]


@handles("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "collections.deque")
def _sequence(t: Tracer, args: Args, node: ast.AST) -> Values:
    given = args.get(0, "iterable")
    if given and all(getattr(value.thing, "role", "") in ("content", "stream") for value in given):
        if getattr(getattr(node, "func", None), "id", "") != "reversed":
            return given

    def compute() -> Values:
        seq = Seq(t.site(node), t.path.guard, [])
        containers.absorb(t, seq, t.force(given), node)
        if getattr(getattr(node, "func", None), "id", "") == "reversed":
            seq.items.reverse()
        seq.bounded = any(value.literal is not None for value in args.get(1, "maxlen"))
        return [t.value(seq, node)]

    return t.when_needed(node, given, compute)


@handles("enumerate", "zip")
def _paired(t: Tracer, args: Args, node: ast.AST) -> Values:
    counts = getattr(getattr(node, "func", None), "id", "") == "enumerate"

    def compute() -> Values:
        columns = [t.items(t.force(v), node) for v in args.positional[: 1 if counts else None]]
        if all(isinstance(v.thing, Opaque) for c in columns for i in c for v in i.values):
            return t.unknown(node, args.values)
        rows = []
        for index, item in enumerate(max(columns, key=len)):
            cells = [Item(c[min(index, len(c) - 1)].values if c else []) for c in columns]
            number = Opaque()
            number.serial = index + 1
            cells[:0] = [Item([t.value(number, node)])] if counts else []
            rows.append(Item(t.sequence(cells, node), item.when))
        made = t.sequence(rows, node)
        assert isinstance(seq := made[0].thing, Seq)
        containers.inherit(seq, t.force(args.get(0)))
        return made

    return t.when_needed(node, args.values, compute)


@handles("map", "filter")
def _mapped(t: Tracer, args: Args, node: ast.AST) -> Values:
    keeps = getattr(getattr(node, "func", None), "id", "") == "filter"
    function, found = args.get(0), []
    for item in statements.rounds(t, t.force(args.get(1)), node):
        with t.within(t.frame, t.optional(item.when)):
            is_none = all(value.literal is None for value in function)
            result = item.values if is_none else t.force(t.apply(function, [item.values], node))
            if not keeps or conditions.assume(t, result, node):
                found.append(Item(item.values if keeps else result, t.path.guard))
    return t.sequence(found, node)


@handles("next", "anext")
def _first(t: Tracer, args: Args, node: ast.AST) -> Values:
    found = access.subscript(t, args.get(0), t.constant(0, node), node)
    seqs = [value.thing for value in args.get(0) if isinstance(value.thing, Seq)]
    if seqs and not any(seq.items for seq in seqs):
        return args.get(1)
    extras = [item.when - t.path.guard for seq in seqs for item in seq.items]
    none = frozenset(-next(iter(extra)) for extra in extras if len(extra) == 1)
    return found + [value.under(none) for value in args.get(1) if all(extras)]


@handles("any")
def _any(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    if len(args.get(0)) != 1 or not isinstance(args.get(0)[0].thing, Seq):
        return None
    found, base = [], t.path
    for item in t.items(args.get(0), node):
        outcome = [value.under(item.when) for value in t.possible(item.values)]
        if extra := item.when - t.path.guard:
            absent = frozenset([-next(iter(extra))]) if len(extra) == 1 else frozenset()
            outcome.append(t.constant(False, node)[0].under(absent))
        yes, no = conditions.split(t, outcome, node)
        found += [t.constant(True, node)[0].under(yes.guard)] if yes else []
        if not no:
            break
        t.path = no
    else:
        found.append(t.constant(False, node)[0].under(t.path.guard))
    t.path = base
    return found


@handles("getattr")
def _get_attribute(t: Tracer, args: Args, node: ast.AST) -> Values:
    holders, default = args.get(0), args.get(2)
    names = [value.literal for value in t.force(args.get(1)) if isinstance(value.literal, str)]
    if not names:
        # A method chosen by name, as a dispatcher does.
        return t.unknown(node, args.values)

    def compute() -> Values:
        found = []
        for holder in t.force(holders):
            own = [v for name in names for v in access.optional(t, [holder], name, node)]
            unsure = not isinstance(holder.thing, Part) and all(
                isinstance(value.thing, Opaque) for value in own
            )
            found += own + [v.under(holder.when) for v in default if unsure or not own]
        return merged(found)

    return compute() if "model" in names[0] else t.when_needed(node, holders, compute)


@handles("hasattr")
def _has_attribute(t: Tracer, args: Args, node: ast.AST) -> Values:
    name = args.get(1)[0].literal if args.get(1) else None

    def answer(value: Value) -> bool | None:
        if isinstance(value.thing, Part) and isinstance(name, str):
            if value.thing.plain or name in replies.TO_PLAIN_DATA:
                return not value.thing.plain
            return replies.has_field(t, value, name, node)
        if type(value.thing) is Mapping or isinstance(value.thing, Const):
            return name in containers.DICT_METHODS or None if name == "value" else False
        return None

    return conditions.results(t, [(answer(v), v.when) for v in args.get(0)], args.values, node)


@handles("isinstance")
def _is_instance(t: Tracer, args: Args, node: ast.AST) -> Values:
    return instance_test(t, args.get(0), args.get(1), node)


def instance_test(t: Tracer, values: Values, classes: Values, node: ast.AST) -> Values:
    if all(isinstance(value.thing, Opaque) and not value.thing.type_name for value in values):
        return t.unknown(node, values)
    options = list(classes)
    for option in options:  # Opens tuples and unions as it goes.
        thing = option.thing
        if isinstance(thing, Seq) or getattr(thing, "path", "") == "?":
            options += thing.values if isinstance(thing, Seq) else getattr(thing, "inputs", ())
    options = [
        o for o in options if not isinstance(o.thing, Seq) and getattr(o.thing, "path", "") != "?"
    ]

    def answer(value: Value) -> bool | None:
        answers = {_is_a(t, value, option, node) for option in options}
        return True if True in answers else False if answers == {False} else None

    return conditions.results(t, [(answer(v), v.when) for v in values], values, node)


def _is_a(t: Tracer, value: Value, cls: Value, node: ast.AST) -> bool | None:
    thing = value.thing
    if isinstance(cls.thing, Class):
        if isinstance(thing, Instance):
            return cls.thing in objects.lineage(t, thing.cls)
        return False if isinstance(thing, Part | Seq) else None
    if not isinstance(cls.thing, Opaque):
        return None
    name = cls.thing.name
    if isinstance(thing, Part):
        return replies.is_instance(t, value, name, node)
    own = {Seq: "list", Mapping: "dict"}.get(type(thing)) or getattr(thing, "type_name", "")
    own = type(thing.value).__name__ if isinstance(thing, Const) else own
    if name in ("str", "dict", "list") or (own and name.endswith("Block")):
        return own == name if own else None
    return None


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


@handles("super")
def _super(t: Tracer, args: Args, node: ast.AST) -> Values:
    return objects.from_super(t, node)


@handles("dataclasses.asdict", "vars", "dataclasses.replace")
def _fields(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    name = "_replace" if args.keywords.entries else "dict"
    found = [
        result
        for value in t.force(args.get(0))
        for result in (
            objects.inherited_method(t, value, name, args, node)
            if isinstance(value.thing, Instance)
            else _plain([value]) or [value]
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


@handles("os.getenv", "os.environ.get", "os.environ.setdefault", "decouple.config")
def _environment(t: Tracer, args: Args, node: ast.AST) -> Values:
    return settings.environment(t, args.get(0, "key"), args.get(1, "default"), node)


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
            for value in _plain(given)
            for decoded in (replies.decoded(t, value, node) or [value])
        ]
    if any(getattr(value.thing, "parts", ()) for value in given):
        return None
    dumped = [thing.args for v in given if getattr(thing := v.thing, "path", "") == "json.dumps()"]  # type: ignore[attr-defined]
    if dumped:
        return [containers.copied(t, value, node, 6) for value in t.force(dumped[0].get(0))]
    return t.lazy(node, lambda: settings.load(t, given, node), given)
