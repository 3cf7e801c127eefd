"""Chooses what the tracer runs.

It starts at each function that holds a request or an Opus ID. Where a request depends on a
parameter, or a reply is returned, it goes on to the callers, until nothing is left open.
"""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator

from opus_migrate.lint.files.source import Site, Source
from opus_migrate.lint.libraries.catalog import ADAPTERS
from opus_migrate.lint.project import Project
from opus_migrate.lint.tracer import catalogues, modules, runs, search, settings, state, units
from opus_migrate.lint.tracer.core import Tracer
from opus_migrate.lint.tracer.exports import Export, files_that_use, setters_of
from opus_migrate.lint.tracer.leads import Leads
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Call, Frame, Switch, Trace
from opus_migrate.lint.tracer.strays import attach_stray_readers
from opus_migrate.lint.tracer.units import Unit
from opus_migrate.lint.tracer.values import Mapping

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
        self.leads = Leads(self.t)
        self.importers = search.Importers(project)
        self.bytes_on_chance = self.steps_on_chance = 0
        self.taken_on_chance: set[str] = set()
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
                self.leads.exports += [
                    export._replace(on_chance=True) for export in self.leads.gate_exports
                ]
            wave = [
                export
                for export in dict.fromkeys(self.leads.exports)
                if export not in self.searched
            ]
            self.leads.exports = []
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
                self.leads.exports.append(Export(catalogue.name, catalogue.site.source))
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
                self.leads.ask_audience(unit, trace, level + 1)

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
                self.leads.exports += [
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
                runs.finish(t)
                self.leads.add_globals(t.frame)
            else:
                t.frame = t.modules.get(str(source.path)) or modules.run_module(t, source, False)
                t.traces[site] = t.trace
                self._run_function(unit, unit.node)
        except RecursionError:
            t.traces.setdefault(site, t.trace).gave_up = True
        t.traces[site].forget_run()
        for setter in list(self.changed_by[source]) if isinstance(unit.node, ast.Module) else ():
            self._run(setter)  # The module's state has been made anew.

    def _run_function(self, unit: Unit, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        function, receiver, switches = runs.run_function(self.t, unit, node)
        for name, home, is_member, _ in switches:  # Their readers may now send to Opus.
            self.changed_by[home][unit] = None
            self.leads.exports.append(
                Export(name, home, is_member, on_chance=True, is_changed=True)
            )
        runs.finish(self.t)
        self.leads.add_function(unit, function, receiver)


def explore(project: Project, progress: Callable[[str], None] | None = None) -> list[Trace]:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    return Explorer(project, progress).explore()
