"""Values that a web, UI or settings framework hands to the program."""

from __future__ import annotations

import ast
import os
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import access, modules, settings, units
from opus_migrate.lint.tracer.known_calls import handles
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.values import (
    Args,
    Class,
    Container,
    Module,
    Opaque,
    Seq,
    Thing,
    Value,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

SETTINGS_OBJECTS = ("django.conf.settings", "flask.current_app.config", "flask.Flask().config")
SETTINGS_FILE = r"(settings|config)\w*([\\/]\w+)?\.py$"
ENV_READERS = ("environ.Env()", "environs.Env()", "environs.env", "starlette.config.Config()")
MENUS = frozenset({"selectbox", "radio", "select_slider", "Dropdown", "Radio"})
# The position of each widget's starting value.
INPUTS = {"text_input": 1, "slider": 3, "number_input": 3, "Textbox": 0, "Slider": 2, "Number": 0}


def setting(t: Tracer, name: str, node: ast.AST) -> Values:
    """A setting of Django or Flask. Which file they load is chosen at run time, so all count."""
    if (key := ("setting", name)) not in t.memo:
        t.memo[key] = []  # One setting can be read to make another.
        word, root = name.encode(), t.project.options.root
        paths = [path for path, data in t.project.python.items() if word in data]
        with t.within(t.frame, Branch()):
            found = [v for p in paths if not units.is_test(p, root) for v in _set_in(t, p, name)]
            t.memo[key] = t.distinct(t.force(found))
    return t.hop(t.memo[key], node) or t.unknown(node)


def is_variant(t: Tracer, changed: Thing) -> bool:
    """Whether one settings file changes another's table, which holds only where it is loaded."""
    if t.frame.function or not isinstance(changed, Container):
        return False
    here, home = t.frame.source, changed.site.source
    return here is not home and all(re.search(SETTINGS_FILE, str(s.path)) for s in (here, home))


def _set_in(t: Tracer, path: str, name: str) -> Values:
    data, word = t.project.python[path], re.escape(name.encode())
    is_listed = re.search(SETTINGS_FILE, path) and re.search(rb"(?m)^\s*%b *[:=[]" % word, data)
    is_given = b".config" in data and re.search(rb"""\b%b(["']\] *)?=[^=]""" % word, data)
    location = os.path.splitext(path)[0].removesuffix(os.sep + "__init__")
    frame = modules.load(t, Module(location)) if is_listed or is_given else None
    if frame is None:
        return []
    classes = (v.thing for values in frame.names.values() for v in values)
    frames = [frame, *(cls.frame for cls in classes if isinstance(cls, Class))] if is_listed else []
    found = [v for f in frames if name in f.names for v in f.read(name, Branch())]
    with t.within(frame, Branch()):
        for node in ast.walk(frame.source.tree) if is_given else ():
            found += [value for given in _given_to_flask(node, name) for value in t.eval(given)]
    return found


def _given_to_flask(node: ast.AST, name: str) -> list[ast.expr]:
    match node:
        case ast.Assign([ast.Subscript(ast.Attribute(attr="config"), ast.Constant(key))], value):
            return [value] if key == name else []
        case ast.Call(ast.Attribute(ast.Attribute(attr="config"), "update" | "from_mapping")):
            return [keyword.value for keyword in node.keywords if keyword.arg == name]
    return []


@handles(*(reader + kind for reader in ENV_READERS for kind in ("", ".str", ".int", ".float")))
def _environment(t: Tracer, args: Args, node: ast.AST) -> Values:
    default = args.get(None, "default") or [v for v in args.get(1) if type(v.thing) is not Opaque]
    return settings.environment(t, args.get(0), default, node)


@handles("fastapi.Depends")
def _dependency(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    return t.apply(args.get(0), [], node) if args.get(0) else None


@handles("dotenv.dotenv_values")
def _env_file(t: Tracer, args: Args, node: ast.AST) -> Values:
    return [t.value(modules.outside(t, "os.environ"), node)]


def widget(t: Tracer, name: str, args: Args, node: ast.AST) -> Values | None:
    """What a Streamlit or Gradio control can be set to."""
    if name in INPUTS:
        return t.overridable(args.get(INPUTS[name], "value"), node, "option")
    if name not in MENUS:
        return None
    listed = args.get(0, "choices") if name.istitle() else args.get(1, "options")
    offered = t.elements(t.force(listed), node)
    if name.istitle() and all(isinstance(value.thing, Seq) for value in offered):
        offered = access.subscript(t, offered, t.constant(1, node), node)  # After each label.
    if any("claude" in str(value.literal) for value in offered) or t.matters(offered):
        return t.choice(offered + args.get(None, "value"))
    return t.overridable(args.get(None, "value"), node, "option")


def gradio_event(t: Tracer, name: str, args: Args, node: ast.AST) -> Values | None:
    """Gradio calls a function with the values of the controls that are listed beside it."""
    handlers = [value for value in args.get(0, "fn") if t.sends(value.thing)]
    if not handlers:
        return None
    is_chat = name == "ChatInterface"
    listed = args.get(None, "additional_inputs") if is_chat else args.get(1, "inputs")
    controls = [item.values for item in t.items(t.force(listed), node)]
    given = [[v for control in values for v in _shown(t, control, node)] for values in controls]
    message_and_history = [t.unknown(node), t.unknown(node)] if is_chat else []
    t.call(handlers, Args(message_and_history + given, t.mapping(node), starred=True), node)
    return t.unknown(node)


def _shown(t: Tracer, control: Value, node: ast.AST) -> Values:
    made = control.thing
    if not isinstance(made, Opaque) or not made.args:
        return t.unknown(node)
    return widget(t, made.name.removesuffix("()"), made.args, node) or t.unknown(node)
