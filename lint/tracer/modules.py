"""Imports. A module is parsed and run only when one of its names is needed."""

from __future__ import annotations

import ast
import os
import sys
from functools import partial
from typing import TYPE_CHECKING

from opus_migrate.lint.files.source import Site, Source
from opus_migrate.lint.tracer import statements
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Frame, Trace
from opus_migrate.lint.tracer.values import Const, Lazy, Module, Opaque, Thing, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def outside(t: Tracer, path: str) -> Opaque:
    if path not in t.outside:
        t.outside[path] = Opaque(path)
    return t.outside[path]


def _find(t: Tracer, dotted: str, level: int = 0) -> Thing:
    top = dotted.partition(".")[0]
    is_library = top in sys.stdlib_module_names or any(top in a.packages for a in t.adapters)
    if level or not is_library:
        location = t.project.modules.locate(dotted, level, str(t.frame.source.path))
        if location:
            return Module(location)
    return outside(t, f"?.{dotted}" if level else dotted)


def import_modules(t: Tracer, node: ast.Import) -> None:
    for alias in node.names:
        dotted = alias.name if alias.asname else alias.name.partition(".")[0]
        statements.bind(t, alias.asname or dotted, [t.value(_find(t, dotted), alias)])


def import_names(t: Tracer, node: ast.ImportFrom) -> None:
    module = _find(t, node.module or "", node.level)
    for alias in node.names:
        if alias.name == "*":
            t.frame.module.star_imports.append(t.value(module, alias))
            continue
        if isinstance(module, Opaque):
            values = t.attribute([t.value(module, alias)], alias.name, alias)
        else:
            values = t.lazy(alias, partial(_imported, t, module, alias), [t.value(module, alias)])
            lazy = values[0].expect(Lazy)
            lazy.name = alias.name
        statements.bind(t, alias.asname or alias.name, values)


def _imported(t: Tracer, module: Thing, alias: ast.alias) -> Values:
    return t.hop(member(t, module, alias.name, alias), alias) or t.unknown(alias)


def is_wanted(t: Tracer, lazy: Lazy) -> bool:
    """Whether an import is resolved on sight: it leads to a request, or may be a model ID."""
    if not lazy.name:
        return False
    if lazy.name in t.hot or "MODEL" in lazy.name or lazy.name.lower().endswith("model"):
        return True
    module = lazy.inputs[0].expect(Module)
    return t.project.modules.file(module.location) in t.project.naming_opus


def member(t: Tracer, module: Thing, name: str, node: ast.AST) -> Values:
    if not isinstance(module, Module):
        return []
    inner = os.path.join(module.location, name)
    is_submodule = t.project.modules.exists(inner)
    if is_submodule and not t.project.modules.may_rebind(module.location, name):
        return [t.value(Module(inner), node)]
    frame = load(t, module)
    if frame and name in frame.names:
        waiting = [getattr(value.thing, "is_running", False) for value in frame.names[name]]
        if not (is_submodule and any(waiting)):
            return frame.read(name, t.path)
    if is_submodule:
        return [t.value(Module(inner), node)]
    if frame and (frame, name) not in t.memo:
        t.memo[frame, name] = []  # Star imports can form a cycle.
        stars = [star.thing for star in frame.star_imports]
        t.memo[frame, name] = [value for star in stars for value in member(t, star, name, node)]
    return t.memo.get((frame, name), [])


def load(t: Tracer, module: Module) -> Frame | None:
    path = t.project.modules.file(module.location)
    if path is None:
        return None
    source = t.project.source(path)
    if path in t.project.unreadable:
        t.trace.needed.append(source)
        return None
    return t.modules.get(path) or run_module(t, source, as_script=False)


def run_module(t: Tracer, source: Source, as_script: bool) -> Frame:
    frame = t.modules[str(source.path)] = Frame(source)
    name = Opaque() if as_script else Const("imported")
    frame.names["__name__"] = [Value(name, source, source.outline)]
    unit = Site(source, source.outline)
    before = t.trace, t.loops
    t.trace, t.loops = Trace(unit), ()
    t.traces[unit] = t.trace
    try:
        with t.within(frame, Branch()):
            for statement in source.outline.body:  # A notebook goes on after a cell that raises.
                statements.run(t, statement)
    finally:
        t.trace, t.loops = before
    return frame
