"""Calls to code that is not the project's own, or that cannot be found."""

from __future__ import annotations

import ast
import re
import sys
from typing import TYPE_CHECKING

from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.tracer import (
    access,
    conditions,
    frameworks,
    objects,
    parameters,
    replies,
    settings,
    standard_library,
    units,
)
from opus_migrate.lint.tracer.known_calls import HANDLERS
from opus_migrate.lint.tracer.records import Frame, Handoff
from opus_migrate.lint.tracer.values import (
    Args,
    Class,
    Function,
    Handle,
    Instance,
    Item,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
    descendants,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

CHANGING_NAMES = frozenset({"now", "utcnow", "today", "input"})
CHANGING_PATHS = ("time.time", "time.ctime", "time.strftime", "time.monotonic", "random.", "uuid.")
RUNS_ARGUMENT = r"to_thread|executor|submit|run_sync|retry|backoff|Thread|task|start"
LABELS = ("metadata", "tags", "labels", "attributes", "properties")
LOOKS_UP = r"cost|token|\.(get|supports)_"  # Helpers of a library that send nothing.
# These record or display a model's name, and send no request.
BYSTANDERS = frozenset({
    "attr", "attrs", "click", "discord", "django", "fastapi", "flask", "gradio", "langfuse",
    "langsmith", "logfire", "loguru", "matplotlib", "mlflow", "numpy", "opentelemetry", "pandas",
    "plotly", "posthog", "prometheus_client", "pydantic", "pytest", "questionary", "rich",
    "sentry_sdk", "sqlalchemy", "sqlmodel", "starlette", "streamlit", "structlog", "tiktoken",
    "tokencost", "tqdm", "typer", "typing_extensions", "wandb", "weave", "yaml",
})  # fmt: skip
EVERYDAY_METHODS = frozenset({
    "add", "call", "create", "execute", "get", "invoke", "load", "parse", "post", "process", "read",
    "run", "search", "send", "start", "stream", "update", "write",
})  # fmt: skip


def call(t: Tracer, callee: Value, args: Args, node: ast.AST) -> Values:
    thing = callee.expect(Opaque)
    name = thing.name
    if (handler := HANDLERS.get(thing.path)) and (found := handler(t, args, node)):
        return found
    if name in t.entry_names or name.endswith("Param"):
        for adapter in t.adapters:
            if found := adapter.recognise(t, thing, args, node):
                return found
    if found := _familiar_method(t, thing, args, node) or _hot_method(t, thing, args, node):
        return found
    if found := _run_callable(t, thing, args, node):
        return found
    if "subprocess" in thing.path and _runs_command(t, args, node):
        return t.unknown(node)
    _note_handoff(t, thing, args, node)
    t.trace.has_person |= units.asks_person(name)
    inputs = args.values
    if t.trace.follows_reply:
        is_callback = thing.path in ("?parameter", "?attribute")
        replies.leave_view(t, inputs, node, "callback" if is_callback else name)
    return [t.value(result_of(t, callee, args), node)]


def result_of(t: Tracer, callee: Value, args: Args) -> Opaque:
    thing = callee.expect(Opaque)
    is_text = thing.name in ("dumps", "read_text", "format", "strip", "join")
    result = Opaque(f"{thing.path}()", [callee, *args.values], "str" if is_text else "")
    result.base, result.args, result.is_override = thing, args, thing.is_override
    if thing.name in CHANGING_NAMES or thing.path.startswith(CHANGING_PATHS):
        result.serial = next(t.clock)
    return result


def _familiar_method(t: Tracer, method: Opaque, args: Args, node: ast.AST) -> Values | None:
    """Methods that are known by their name, whatever object they belong to."""
    name, owner = method.name, method.base
    if owner is None:
        return None
    if method.path in ("operator.attrgetter()", "operator.itemgetter()") and method.args:
        keys = method.args.get(0)
        if name.startswith("item"):
            return access.subscript(t, args.get(0), keys, node)
        return t.attribute(args.get(0), str(keys[0].literal), node) if keys else None
    if owner.path == "contextvars.ContextVar()":
        return standard_library.context_variable(t, owner, name, args, node)
    if method.path == "collections.namedtuple()" and method.args:
        return standard_library.named_tuple(t, method.args, args, node)
    if fallback := args.get(None, "fallback"):  # As `configparser` calls a default.
        return t.overridable(fallback, node, "entry") if name.startswith("get") else None
    if name == "add_argument":
        settings.add_argument(t, owner, args, node)
    elif name == "set_defaults":
        settings.set_defaults(t, owner, args, node)
    elif name in ("parse_args", "parse_known_args"):
        namespace = [t.value(settings.options(t, owner, node), node)]
        return namespace if name == "parse_args" else t.sequence([Item(namespace)], node)
    elif name == "get" and (known := _known_entry(t, owner, args.get(0), node)):
        is_sure = all(not isinstance(value.thing, Opaque) for value in known)
        return known if is_sure else t.distinct(known + args.get(1, "default"))
    elif name in ("get", "setdefault", "pop") and (default := args.get(1, "default")):
        if any(value.literal is not None for value in default):
            values = t.overridable(default, node, "entry", owner.is_open)
            values[-1].expect(Opaque).parts = owner.parts
            return values
    elif name in ("startswith", "endswith"):
        conditions.note_open_gate(t, list(method.inputs), args.get(0))
    elif owner.path == "re.compile()" and owner.args:
        return standard_library.pattern_test(t, owner.args.get(0), args.get(0), node)
    elif name in ("run_until_complete", "create_task", "enter_context", "enter_async_context"):
        return args.get(0)
    elif name == "load" and "YAML" in owner.path:
        return settings.load(t, args.get(0), node)
    elif method.path.startswith("streamlit."):
        return frameworks.widget(t, name, args, node)
    elif method.path.startswith("gradio."):
        return frameworks.gradio_event(t, name, args, node)
    return None


def _known_entry(t: Tracer, table: Opaque, keys: Values, node: ast.AST) -> Values:
    """What the program itself put into a framework's table, if anything."""
    is_stored = any(type(k.literal) is str and k.literal in (table.members or ()) for k in keys)
    if not is_stored and table.path not in frameworks.SETTINGS_OBJECTS:
        return []
    found = t.force(access.subscript(t, [t.value(table, node)], keys, node))
    return found if any(not isinstance(value.thing, Opaque) for value in found) else []


def _hot_method(t: Tracer, method: Opaque, args: Args, node: ast.AST) -> Values | None:
    """A method of an unknown object, taken to be the project's own where only that one fits."""
    if method.name not in t.hot or not method.path.startswith("?") or not method.base:
        return None
    keywords = set(args.keywords.entries)
    if method.name in EVERYDAY_METHODS and len(keywords) < 2:
        return None
    found = []
    for function in t.hot_nodes.values():
        if not function or not function.owner or function.name != method.name:
            continue
        names = [parameter.arg for parameter, _ in signature(function.node)]
        if len(args.positional) < len(names) and (
            keywords <= set(names) or function.node.args.kwarg
        ):
            key = (method.base, function.owner)
            if key not in t.memo:
                t.memo[key] = objects.instantiate(
                    t, function.owner, parameters.no_caller(t, node), node
                )
            found += t.attribute(t.memo[key], method.name, node)
    return t.call(t.choice(found[:4]), args, node) if found else None


def _run_callable(t: Tracer, runner: Opaque, args: Args, node: ast.AST) -> Values | None:
    """`to_thread(create, model=...)` and its kin call their argument with the rest."""
    is_packed = args.get(None, "args", "kwargs") and t.matters(args.get(0), 0)
    if target := args.get(0 if is_packed else None, "target"):
        return call_packed(t, target, args, node) if t.matters(target, 0) else None
    for index, values in enumerate(args.positional[:2]):
        senders = [
            value
            for value in values
            if not isinstance(value.thing, Instance | Class | Handle) and t.sends(value.thing)
        ]
        rest = args.positional[index + 1 :]
        if runner.name in ("map", "imap", "imap_unordered") and senders:
            return HANDLERS["builtins.map"](t, args, node)
        if any(isinstance(v.thing, Function) for v in values) and re.search(
            RUNS_ARGUMENT, runner.name
        ):
            senders = values
        if not senders:
            continue
        if rest or args.keywords.entries or re.search(RUNS_ARGUMENT, runner.name):
            return t.call(senders, Args(rest, args.keywords, starred=not rest), node)
        is_lambda = isinstance(getattr(senders[0].thing, "node", None), ast.Lambda)
        return t.apply(senders, [], node) if is_lambda else senders  # Else it is a decorator.
    return None


def call_packed(t: Tracer, target: Values, args: Args, node: ast.AST) -> Values:
    """A call whose arguments are given as `args=` and `kwargs=`, as to a thread or a task queue."""
    keywords = t.mapping(node)
    for value in t.force(args.get(None, "kwargs")):
        keywords = value.thing if isinstance(value.thing, Mapping) else keywords
    positional = [item.values for item in t.items(t.force(args.get(None, "args")), node)]
    return t.call(target, Args(positional, keywords), node)


def _runs_command(t: Tracer, args: Args, node: ast.AST) -> bool:
    given = t.force(args.get(0, "args"))
    if any(isinstance(value.thing, Seq) for value in given):
        return read_commands(t, given)
    return any(adapter.read_command(t, args.positional, node) for adapter in t.adapters)


def read_commands(t: Tracer, values: Values) -> bool:
    """Whether one of these lists is a command line that an adapter knows."""
    is_known = False
    for value in values:
        if isinstance(command := value.thing, Seq):
            words = [item.values for item in t.items([value], command.site.node)]
            is_here = command.site.source is t.frame.source
            with t.within(t.frame if is_here else Frame(command.site.source), t.path):
                is_known |= any(a.read_command(t, words, command.site.node) for a in t.adapters)
    return is_known


def _is_orm_query(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Attribute(attr="objects" | "query"))):
            return True
    return False


def _note_handoff(t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> None:
    package = callee.path.partition(".")[0]
    if "subprocess" in callee.path:
        ids = (
            value for value in descendants(args.values, 1) if getattr(value.thing, "model", None)
        )
        t.trace.handoffs += [
            Handoff(t.site(node), value, callee.path, False, t.frame.stack) for value in ids
        ]
    if (
        package in sys.stdlib_module_names
        or package in BYSTANDERS
        or replies.OUTPUT.search(callee.name)
    ):
        return
    imported = not package.startswith("?")
    is_known = any(package in adapter.packages for adapter in t.adapters)
    if _is_orm_query(node) or (is_known and re.search(LOOKS_UP, callee.path)):
        return
    if "model" in args.keywords.entries:  # It sends a request too, whose limit must stay as it is.
        limits = (
            v
            for key in args.keywords.entries
            if "token" in str(key)
            for v in args.get(None, str(key))
        )
        t.trace.foreign_limits.update(hop.node for value in limits for hop in value.trail())
    given = [*(args.get(0) if imported else [])]
    labels = [value for key in LABELS for value in args.keywords.get(key)]
    tables = [
        args.keywords,
        *(
            v.thing
            for v in args.values
            if type(v.thing) is Mapping and imported and v not in labels
        ),
    ]
    for table in tables:
        for key in table.entries:
            if re.search("model|llm|engine", str(key), re.IGNORECASE):
                given += table.get(key)
    for value in given:
        if getattr(value.thing, "model", None):
            t.trace.handoffs.append(
                Handoff(
                    t.site(node),
                    value,
                    ast.unparse(getattr(node, "func", node)),
                    imported and not is_known,
                    t.frame.stack,
                )
            )
