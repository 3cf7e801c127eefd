"""The last resort for a model that is known only by its type: every model of that type.

An enum or a class of records can list Opus for a menu, a container or a database to choose from.
"""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.models import parse_id
from opus_migrate.lint.tracer import enums, objects
from opus_migrate.lint.tracer.units import Unit
from opus_migrate.lint.tracer.values import Class, Const, Value, Values, descendants

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


class Catalogue:
    """The members of one enum, or the records made of one class."""

    def __init__(self, cls: Class) -> None:
        self.name, self.site = cls.node.name, Site(cls.frame.source, cls.node)
        self.rows: dict[ast.AST, Value] = {}
        self.askers: dict[Unit, None] = {}  # They have a value of this type from out of view.
        self.is_complete = self.is_open = False

    @property
    def ids(self) -> set[Site]:
        things = (value.thing for value in descendants(self.rows.values(), 1))
        found = {thing.model for thing in things if isinstance(thing, Const) and thing.model}
        in_methods = self.site.find(ast.Constant) if "opus" in self.site.code and self.rows else ()
        return found | {site for site in in_methods if parse_id(getattr(site.node, "value", None))}


def of(t: Tracer, cls: Class) -> Catalogue:
    if cls.node not in t.catalogues:
        t.catalogues[cls.node] = made = Catalogue(cls)
        if objects.is_enum(t, cls):
            made.rows, made.is_complete = {m.node: m for m in enums.members(t, cls)}, True
    return t.catalogues[cls.node]


def is_open(t: Tracer, name: str) -> bool:
    return any(catalogue.is_open and catalogue.name == name for catalogue in t.catalogues.values())


def offer(t: Tracer, cls: Class) -> Values:
    """What an unknown value of this class can be, once nothing better has been found."""
    catalogue = of(t, cls)
    catalogue.askers[t.unit] = None
    rows = catalogue.rows.values() if catalogue.is_open else ()
    return t.choice([Value(row.thing, row.source, row.node, row.via) for row in rows])


def unused(t: Tracer) -> list[Catalogue]:
    """Those that code with a request asked for, and whose Opus IDs have reached no request."""
    calls = (call for trace in t.traces.values() for call in trace.calls)
    sent = {getattr(model.thing, "model", None) for call in calls for model in call.models}
    senders = {site.node for site, trace in t.traces.items() if trace.calls}
    return [
        catalogue
        for catalogue in t.catalogues.values()
        if not catalogue.is_open and any(unit.node in senders for unit in catalogue.askers)
        if (ids := catalogue.ids) and ids.isdisjoint(sent)
    ]
