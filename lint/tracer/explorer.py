"""Chooses what the tracer runs.

It starts at each function that holds a request or an Opus ID. Where a request depends on a
parameter, or a reply is returned, it goes on to the callers, until nothing is left open.
"""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.files.source import Site, Source
from opus_migrate.lint.libraries.catalog import ADAPTERS
from opus_migrate.lint.project import Project
from opus_migrate.lint.tracer import (
    calls,
    catalogues,
    loose_ends,
    modules,
    objects,
    outside,
    parameters,
    replies,
    search,
    settings,
    state,
    units,
)
from opus_migrate.lint.tracer.core import Tracer
from opus_migrate.lint.tracer.exports import Export, files_that_use, setters_of
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Call, Frame, Switch, Trace
from opus_migrate.lint.tracer.strays import attach_stray_readers
from opus_migrate.lint.tracer.units import Unit
from opus_migrate.lint.tracer.values import (
    Class,
    Const,
    Container,
    Function,
    Handle,
    Instance,
    Mapping,
    Opaque,
    Thing,
    Value,
    Values,
    children,
    descendants,
)

MAX_WAVES = 64
AUDIENCE_LEVELS = 2
# How much code is read for the callers of requests that have no Opus ID in view so far.
MAX_BYTES_ON_CHANCE, MAX_STEPS_ON_CHANCE = 2_000_000, 60_000
STEPS_FOR_A_CALL = 300  # What it costs to record a request, in steps.
RECURSION_LIMIT = 8000


class Explorer:
    def __init__(self, project: Project, progress: Callable[[str], None] | None) -> None:
        self.project, self.progress = project, progress
        self.t = Tracer(project, ADAPTERS)
        self.exports: list[Export] = []
        self.gate_exports: list[Export] = []  # Of use only if the project sends a request.
        self.importers = search.Importers(project)
        self.bytes_on_chance = self.steps_on_chance = 0
        self.taken_on_chance: set[str] = set()
        self.finished: dict[Hashable, Site] = {}
        self.asked: set[Call | Switch] = set()  # What setters have been sought for.
        self.changed_by: dict[Source, dict[Unit, None]] = defaultdict(dict)
        self.searched: set[Export] = set()
        self.known_when_run: dict[ast.AST, int] = {}  # How many names were hot then.

    def explore(self) -> list[Trace]:
        for unit in dict.fromkeys(self._seeds()):
            self._run(unit)
        self._read_configs()
        for _ in range(MAX_WAVES):
            self._run_setters()
            if any(trace.calls for trace in self.t.traces.values()):
                self.exports += [export._replace(on_chance=True) for export in self.gate_exports]
            wave = [export for export in dict.fromkeys(self.exports) if export not in self.searched]
            self.exports = []
            if not wave and not self._open_catalogues():
                break
            self.searched.update(wave)
            wave = [
                e for e in wave if not e.on_chance or self.steps_on_chance <= MAX_STEPS_ON_CHANCE
            ]
            for unit, used in self._users(wave).items():
                self._look_for_person(unit, used)
                exports = [export for export in used if not export.audience_of]
                if not exports:
                    continue
                known = self.known_when_run.get(unit.node)
                is_new = known is None or any(
                    e.is_changed or self.t.hot.get(e.name, -1) >= known for e in exports
                )
                on_chance = all(export.on_chance for export in exports)
                if is_new and not (on_chance and self.steps_on_chance > MAX_STEPS_ON_CHANCE):
                    self._run(unit)
                    if on_chance and not self.t.trace.follows_reply:
                        trace = self.t.trace
                        self.steps_on_chance += trace.steps + STEPS_FOR_A_CALL * len(trace.calls)
        for unit in list(self.t.batch_readers) if self.t.batches else []:
            self._run(unit)
        attach_stray_readers(self.t, self.importers)
        for source in {
            call.site.source for x in self.t.traces.values() for call in x.calls if call.followed
        }:
            source.complete()
        self.project.note_faults()
        return list(self.t.traces.values())

    def _open_catalogues(self) -> bool:
        """Find all of a catalogue's rows, and then offer them. The result says if there was any."""
        found = catalogues.unused(self.t)
        for catalogue in found:
            if not catalogue.is_complete:
                self.t.heat(catalogue.name)
                self.exports.append(Export(catalogue.name, catalogue.site.source))
            catalogue.is_open, catalogue.is_complete = catalogue.is_complete, True
            for unit in list(catalogue.askers) if catalogue.is_open else ():
                self._run(unit)
        return bool(found)

    def _run_setters(self) -> None:
        """Another function may put another model where a request reads its Opus ID."""
        calls = [call for trace in self.t.traces.values() for call in trace.calls]
        read = [name for call in calls if call not in self.asked for name in state.read_by(call)]
        self.asked.update(calls)
        fresh = [Export(*name[:3]) for name in dict.fromkeys(read) if name not in self.asked]
        self.asked.update(read)
        for unit in setters_of(self.project, self.importers, fresh):
            if unit.node not in self.t.setters:
                self.t.setters.add(unit.node)
                self._run(unit)

    def _look_for_person(self, unit: Unit, used: list[Export]) -> None:
        for trace, level in (export.audience_of for export in used if export.audience_of):
            trace.has_person |= units.has_person(unit)
            if not trace.has_person and level < AUDIENCE_LEVELS:
                self._ask_audience(unit, trace, level + 1)

    def _ask_audience(self, unit: Unit, trace: Trace, level: int) -> None:
        if name := getattr(unit.node, "name", ""):
            is_member = bool(unit.classes)
            self.exports.append(Export(name, unit.source, is_member, audience_of=(trace, level)))

    def _seeds(self) -> Iterator[Unit]:
        project = self.project
        for path, patterns in search.seed_files(project, ADAPTERS):
            source, in_test = project.source(path), units.is_test(path, project.options.root)
            for pattern in patterns:
                if not (in_test and pattern is search.OPUS_LITERAL):
                    yield from units.starting_at(source, pattern, self.t.entry_names)

    def _read_configs(self) -> None:
        """Config files that send requests with no code of the project's between."""
        t = self.t
        for adapter in ADAPTERS:
            for path in adapter.config_files(self.project):
                source = self.project.source(path)
                unit = Site(source, source.outline)
                t.trace = t.traces[unit] = Trace(unit)
                t.frame, t.path = Frame(source), Branch()
                for value in settings.data_file(t, path):
                    if isinstance(value.thing, Mapping):
                        adapter.read_config(t, value.thing)

    def _users(self, wave: list[Export]) -> dict[Unit, list[Export]]:
        project, found = self.project, {}
        mentions = files_that_use(project, self.importers, wave)
        for path in sorted(mentions, key=lambda path: (path not in project.naming_opus, path)):
            exports = mentions[path]
            if all(export.on_chance for export in exports):
                size = len(project.python[path]) * (path not in self.taken_on_chance)
                is_spent = self.steps_on_chance > MAX_STEPS_ON_CHANCE
                if is_spent or self.bytes_on_chance + size > MAX_BYTES_ON_CHANCE:
                    continue
                self.bytes_on_chance += size
                self.taken_on_chance.add(path)
            source, names = project.source(path), {export.name for export in exports}
            for export in exports if path in project.unreadable else ():
                home = export.passed_on_from or export.source
                self.t.traces[Site(home, home.outline)].needed.append(source)
            users = units.users(source, names)
            for unit, used in users.items():
                found[unit] = [export for export in exports if export.name in used]
            if not users:  # It may pass the name on.
                self.exports += [
                    e._replace(source=source, passed_on_from=e.passed_on_from or e.source)
                    for e in exports
                    if not e.is_member
                ]
        return found

    def _run(self, unit: Unit) -> None:
        t, source = self.t, unit.source
        if self.progress:
            self.progress(str(source.path))
        self.known_when_run[unit.node] = len(t.hot)
        site = Site(source, unit.node)
        t.unit, t.loops = unit, ()
        t.trace, t.frame, t.path = Trace(site), Frame(source), Branch()
        try:
            if isinstance(unit.node, ast.Module):
                t.frame = modules.run_module(t, source, as_script=True)
                t.trace = t.traces[site]
                self._finish()
                self._export_globals(t.frame)
            else:
                t.frame = t.modules.get(str(source.path)) or modules.run_module(t, source, False)
                t.traces[site] = t.trace
                self._run_function(unit, unit.node)
        except RecursionError:
            t.traces.setdefault(site, t.trace).gave_up = True
        t.traces[site].forget_run()
        for setter in list(self.changed_by[source]) if isinstance(unit.node, ast.Module) else ():
            self._run(setter)  # The module's state has been made anew.

    def _class(self, unit: Unit) -> Class | None:
        frame, cls = self.t.frame, None
        for node in unit.classes:
            things = (value.thing for value in frame.names.get(node.name, ()))
            cls = next((c for c in things if isinstance(c, Class) and c.node is node), None)
            if cls is None:  # A later definition took its name.
                scratch = Frame(frame.source, frame)
                with self.t.within(scratch, self.t.path):
                    objects.define_class(self.t, node)
                cls = scratch.names[node.name][0].expect(Class)
            frame = cls.frame
        return cls

    def _run_function(self, unit: Unit, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        t, cls = self.t, self._class(unit)
        t.path = t.optional(t.maybe())
        function = Function(node, t.frame, cls)
        callee, receiver = [t.value(function, node)], []
        if cls:
            receiver = objects.instantiate(t, cls, parameters.no_caller(t, node), node)
            is_constructor = node.name in ("__init__", "__post_init__")
            callee = [] if is_constructor else objects.bound(t, receiver[0], callee, node)
        for value in callee:
            t.trace.returns += self._enter(value.thing, node) or [value]
        outside.read_commands(t, t.trace.returns)  # Whatever runs them may be out of view.
        self._follow_switches(receiver if callee else [])
        self._finish()
        self._export_function(unit, function, receiver)

    def _follow_switches(self, receiver: Values) -> None:
        """Code that reads the state which this function changed may now send to Opus."""
        for name, home, is_member, is_on_self in dict.fromkeys(self.t.trace.switches):
            if is_on_self and receiver:
                for own in (v.thing for v in receiver if isinstance(v.thing, Instance)):
                    own.called.discard(self.t.unit.node)  # Its other methods are yet to run.
                    self.t.trace.instances.append(own)
            else:
                self.changed_by[home][self.t.unit] = None
                self.exports.append(Export(name, home, is_member, on_chance=True, is_changed=True))

    def _enter(self, function: Thing, node: ast.AST) -> Values:
        """Call with unknown arguments; twice if a history or a choice of model outlives it."""
        t = self.t
        if not isinstance(function, Function):
            return []
        before, results = len(t.trace.calls), []
        t.trace.started = next(Container.births)
        for _ in range(2):
            results += calls.enter(t, function, parameters.no_caller(t, node), node)
            made = t.trace.calls[before:]
            if not any(t.trace.switches or loose_ends.keeps_history(call) for call in made):
                break
        return t.force(results) if t.trace.follows_reply else results

    def _finish(self) -> None:
        """Run the callbacks and methods that can send a request and were not called."""
        t = self.t
        for closure in t.trace.closures[:200]:
            if closure.node not in t.trace.entered and (
                t.sends(closure) or _reads_reply(t, closure)
            ):
                with t.within(closure.closure, t.path):
                    t.trace.returns += self._enter(closure, closure.node)
        done = set()
        for instance in t.trace.instances[:200]:
            self._run_hooks(instance)
            if not t.sends(instance) or instance.called & (
                t.hot_nodes.keys() - _constructors(instance)
            ):
                continue
            # One run for each way that an object is set up is enough, whichever unit made it.
            written = (
                v.origin for v in descendants(children(instance), 1) if isinstance(v.thing, Const)
            )
            setup = (instance.cls.node, len(t.hot), frozenset(written))
            if self.finished.setdefault(setup, t.trace.unit) != t.trace.unit or setup in done:
                continue
            done.add(setup)
            base = Value(instance, *instance.site)
            for cls in objects.lineage(t, instance.cls):
                for name, members in list(cls.frame.names.items()):
                    if members[0].node in t.hot_nodes and members[0].node not in instance.called:
                        for method in objects.attribute(t, base, str(name), t.trace.unit.node):
                            self._enter(method.thing, t.trace.unit.node)

    def _run_hooks(self, instance: Instance) -> None:
        """A framework calls the methods of its own classes' subclasses, which may hold a model."""
        t, entries = self.t, instance.entries.items()
        held = {key for key, values in entries if any(type(v.thing) is Handle for v in values)}
        if held and instance.cls.outside_bases and not t.sends(instance):
            base, node = Value(instance, *instance.site), t.trace.unit.node
            for name, members in list(instance.cls.frame.names.items()):
                method = members[0].thing
                is_idle = members[0].node not in instance.called
                if is_idle and isinstance(method, Function) and held & calls.words(t, method):
                    for bound in objects.attribute(t, base, str(name), node):
                        self._enter(bound.thing, node)

    def _export(self, name: str, source: Source, is_member: bool = False) -> None:
        if not name.startswith("__"):
            self.t.heat(name)
            self.exports.append(Export(name, source, is_member, not self.t.trace.follows_reply))

    def _export_function(self, unit: Unit, function: Function, receiver: Values) -> None:
        t, trace, source = self.t, self.t.trace, unit.source
        returned = [value.thing for value in descendants(trace.returns, 1)]
        hands_out = any(t.sends(thing) for thing in returned)
        held = receiver[0].thing if receiver else None
        entries = held.entries.items() if isinstance(held, Instance) else ()
        senders = [str(key) for key, values in entries if any(t.sends(v.thing) for v in values)]
        if trace.calls or hands_out or senders:
            t.hot_nodes[function.node] = function
            t.heat(function.name, *(cls.name for cls in unit.classes))
            t.hot_nodes.update(dict.fromkeys(unit.classes))
        for name in senders if function.name.startswith("__") else []:
            self._export(name, source, is_member=True)
        is_open = any(loose_ends.is_open(call) for call in trace.calls)
        if is_open or hands_out or senders or loose_ends.passes_on_reply(trace):
            self._export(function.name, source, bool(unit.classes))
            for cls in unit.classes[:1]:
                self._export(cls.name, source)
        elif any(getattr(value.thing, "model", None) for value in trace.returns):
            self.exports.append(Export(function.name, source, bool(unit.classes)))
        elif function.node in t.setters and len(signature(function.node)) > bool(receiver):
            self.exports.append(Export(function.name, source, bool(receiver), is_changed=True))
        elif trace.has_open_gate:
            self.gate_exports.append(Export(function.name, source, bool(unit.classes)))
        trace.has_person |= units.is_handler(unit)
        if loose_ends.needs_audience(trace):
            self._ask_audience(unit, trace, 1)

    def _export_globals(self, frame: Frame) -> None:
        t = self.t
        for name in list(frame.names):
            values = frame.read(name, t.path)
            own = [
                v for v in values if v.source is frame.source and not isinstance(v.node, ast.alias)
            ]
            for thing in (value.thing for value in own):
                if isinstance(thing, Class):
                    self._export_class(thing)
                elif isinstance(thing, Function) and thing.node in t.hot_nodes:
                    continue
                elif self._offers_requests(thing):
                    self._export(str(name), frame.source)
                elif getattr(thing, "model", None):
                    self.exports.append(Export(str(name), frame.source))
                elif loose_ends.holds_id(thing):
                    self.gate_exports.append(Export(str(name), frame.source))

    def _offers_requests(self, thing: Thing) -> bool:
        """Whether this is a way to send a request, or a table of classes and functions that do."""
        inner = [value.thing for value in children(thing)] if type(thing) is Mapping else []
        is_resource = isinstance(thing, Opaque) and thing.path.endswith(").messages")
        return is_resource or any(map(self.t.sends, (thing, *inner)))

    def _export_class(self, cls: Class) -> None:
        t, source = self.t, cls.frame.source
        for name, values in cls.frame.names.items():
            if any(loose_ends.holds_id(value.thing) for value in values):
                self.gate_exports += [
                    Export(str(name), source, True),
                    Export(cls.node.name, source),
                ]
        if cls.node.bases and any(
            ast.unparse(base).split(".")[-1] in t.hot for base in cls.node.bases
        ):
            objects.lineage(t, cls)
            if t.sends(cls) and cls.node.name not in t.hot:
                self._export(cls.node.name, source)
                objects.instantiate(
                    t, cls, parameters.no_caller(t, cls.node), cls.node, watched=True
                )
                self._finish()


def _reads_reply(t: Tracer, closure: Function) -> bool:
    names = calls.words(t, closure).intersection(closure.closure.names)
    return any(
        isinstance(v.thing, replies.Part) for name in names for v in closure.closure.names[name]
    )


def _constructors(instance: Instance) -> set[ast.AST]:
    return {node for node in instance.called if getattr(node, "name", "").startswith("__")}


def explore(project: Project, progress: Callable[[str], None] | None = None) -> list[Trace]:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    return Explorer(project, progress).explore()
