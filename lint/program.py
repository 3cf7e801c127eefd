"""Everything that the tracer found in a project, ready for the rules."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice

from opus_migrate.lint.conversation import Conversation
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.models import parse_id
from opus_migrate.lint.project import Project
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.paths import compatible
from opus_migrate.lint.tracer.records import Call, Handoff, Trace
from opus_migrate.lint.tracer.units import is_test
from opus_migrate.lint.tracer.values import Const, Opaque, Value, Values, descendants

VERSION = r"(?i)opus[\W_]?\d|\d[\W_]opus"


def _models(call: Call) -> Values:
    """One value for each model that a call can go to. An override of a known one adds nothing."""
    possible = [value for value in call.models if compatible(value.when, call.guard)]
    known = [value for value in possible if isinstance(value.thing, Const)]
    return known or possible[:1] or [Value(Opaque(), *call.site)]


class Program:
    def __init__(
        self,
        project: Project,
        traces: list[Trace],
        is_pinned: Callable[[Site], bool],
        used_ignores: set[Span],
    ) -> None:
        self.used_ignores = used_ignores  # It grows as the rules run.
        self.project, self.traces, self.is_pinned = project, traces, is_pinned
        self.target = project.target
        called = {
            step.function
            for trace in traces
            if not is_test(str(trace.unit.source.path), project.options.root)
            for call in trace.calls
            for step in call.stack
            if step.function is not trace.unit.node
        }
        found: list[Request] = []
        for trace in traces:
            # What a test feeds to the project's own code, usually with a mock, is no request.
            in_test = is_test(str(trace.unit.source.path), project.options.root)
            own = (c for c in trace.calls if not in_test or c.site.source is trace.unit.source)
            for call in (call for call in own if not call.replaced):
                for model in _models(call):
                    request = Request(project, trace, call, model)
                    request.has_callers = trace.unit.node in called
                    if request.status == "old" and request.id_site and self._stays(request.id_site):
                        request.status = "pinned"
                    found.append(request)
        self.requests = _without_stand_ins(found)
        self.checked = [request for request in self.requests if request.is_checked]

    def _stays(self, site: Site) -> bool:
        return self.is_pinned(site) or is_one_of_several(site)

    @cached_property
    def by_id(self) -> dict[Site, list[Request]]:
        """The requests that each Opus ID reaches, whether or not it is pinned."""
        found: dict[Site, list[Request]] = {}
        for request in self.requests:
            if request.id_site:
                found.setdefault(request.id_site, []).append(request)
        return found

    @cached_property
    def lost_handoffs(self) -> list[Handoff]:
        """Opus IDs given to a library with no adapter, or to unknown code and to no request."""
        return [
            handoff
            for trace in self.traces
            for handoff in trace.handoffs
            if isinstance(given := handoff.model.thing, Const)
            and given.model
            and (model_id := parse_id(given.value))
            and (handoff.is_library or given.model not in self.by_id)
            and not (model_id.is_before(self.target) and self.is_pinned(given.model))
        ]

    @cached_property
    def conversations(self) -> list[Conversation]:
        """One for each checked request that is sent a history."""
        return [Conversation(request) for request in self.checked if request.get("messages")]


def is_one_of_several(site: Site) -> bool:
    """Whether an ID is listed beside a later Opus, as in a menu, a comparison or a fallback.

    Moving both would turn two models into one, so only the latest moves. In a data file that offers
    many versions under their own names, that one stays too.
    """
    own, row = parse_id(getattr(site.node, "value", None)), site.node
    for node in islice(site.source.ancestors(site.node), 3) if own else ():
        if own and _is_menu(node, row, site):
            texts = (getattr(inner, "value", None) for inner in ast.walk(node))
            listed = {other.model for other in map(parse_id, texts) if other}
            is_catalogue = len(listed) > 2 and row is not site.node and not site.source.is_python
            if is_catalogue or any(map(own.is_before, listed)):
                return True
        row = node
    return False


def _is_menu(node: ast.AST, row: ast.AST, site: Site) -> bool:
    """A plain list of IDs, or rows that each name their model's version. Roles are no menu."""
    labels: list[ast.AST | None]
    if isinstance(node, ast.Dict):
        labels = [key for key in node.keys if not parse_id(getattr(key, "value", None))]
    elif isinstance(node, ast.List | ast.Tuple | ast.ClassDef):
        labels = [inner for inner in ast.walk(row) if inner is not site.node]
        if row is site.node:
            return True
    else:
        return False
    is_enum = not isinstance(node, ast.ClassDef) or "Enum" in "".join(map(ast.unparse, node.bases))
    names = (str(getattr(label, "value", getattr(label, "id", ""))) for label in labels)
    return is_enum and any(re.search(VERSION, name) for name in names)


def _without_stand_ins(requests: list[Request]) -> list[Request]:
    """Drop the unresolved requests that only stand for others that are known."""
    resolved = {r.site for r in requests if r.status != "unresolved"}
    resolved |= {r.call.arguments.site for r in requests if r.status != "unresolved"}

    def is_stand_in(request: Request) -> bool:
        model = request.model.thing
        given = request.call.models or descendants([request.root], 2)
        is_open = any(getattr(value.thing, "is_open", False) for value in given)
        return getattr(model, "is_override", False) or (is_open and request.has_callers)

    kept = [r for r in requests if r.status != "unresolved" or not is_stand_in(r)]
    covered = resolved | {request.site for request in kept}
    last_resort = {r.site: r for r in requests if not {r.site, r.call.arguments.site} & covered}
    return kept + list(last_resort.values())
