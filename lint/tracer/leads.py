"""Decides which names of a finished run are worth following to their users."""

from __future__ import annotations

import ast

from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.files.source import Source
from opus_migrate.lint.tracer import (
    loose_ends,
    objects,
    parameters,
    runs,
    units,
)
from opus_migrate.lint.tracer.core import Tracer
from opus_migrate.lint.tracer.exports import Export
from opus_migrate.lint.tracer.records import Frame, Trace
from opus_migrate.lint.tracer.units import Unit
from opus_migrate.lint.tracer.values import (
    Class,
    Function,
    Instance,
    Mapping,
    Opaque,
    Thing,
    Values,
    children,
    descendants,
)


class Leads:
    def __init__(self, t: Tracer) -> None:
        self.t = t
        self.exports: list[Export] = []
        self.gate_exports: list[Export] = []  # Of use only if the project sends a request.

    def add_function(self, unit: Unit, function: Function, receiver: Values) -> None:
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
            self.ask_audience(unit, trace, 1)

    def add_globals(self, frame: Frame) -> None:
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

    def ask_audience(self, unit: Unit, trace: Trace, level: int) -> None:
        if name := getattr(unit.node, "name", ""):
            is_member = bool(unit.classes)
            self.exports.append(Export(name, unit.source, is_member, audience_of=(trace, level)))

    def _export(self, name: str, source: Source, is_member: bool = False) -> None:
        if not name.startswith("__"):
            self.t.heat(name)
            self.exports.append(Export(name, source, is_member, not self.t.trace.follows_reply))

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
                runs.finish(t)
