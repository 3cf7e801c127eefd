"""Everything that the tracer found in a project, ready for the rules."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from opus_migrate.lint.conversation import Conversation
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.menus import compared_ids, is_one_of_several
from opus_migrate.lint.models import parse_id
from opus_migrate.lint.project import Project
from opus_migrate.lint.request import Request
from opus_migrate.lint.stand_ins import Guarded, without_stand_ins
from opus_migrate.lint.tracer.paths import can_hold, compatible
from opus_migrate.lint.tracer.records import Call, Handoff, Trace
from opus_migrate.lint.tracer.units import is_test
from opus_migrate.lint.tracer.values import Const, Opaque, Value, Values


def _models(call: Call) -> Values:
    """One value for each model that a call can go to. An override of a known one adds nothing."""
    possible = [value for value in call.models if compatible(value.when, call.guard)]
    guards = ((value, value.when | call.guard) for value in possible)
    possible = [value for value, guard in guards if can_hold(guard, guard, call.cases)]
    if call.models and not possible:
        return []  # No run comes this way.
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
        steps = [
            (trace, step)
            for trace in traces
            if not is_test(str(trace.unit.source.path), project.options.root)
            for call in trace.calls
            for step in call.stack
        ]
        called = {step.function for trace, step in steps if step.function is not trace.unit.node}
        invoked = {step.function for _, step in steps if step.is_call}
        # A library's object that some run goes on to use is counted there, and not by itself.
        used = {(c.site, m.origin) for t in traces for c in t.calls if c.replaced for m in c.models}
        found: list[Request] = []
        for trace in traces:
            # What a test feeds to the project's own code, usually with a mock, is no request.
            in_test = is_test(str(trace.unit.source.path), project.options.root)
            own = (c for c in trace.calls if not in_test or c.site.source is trace.unit.source)
            for call in (call for call in own if not call.replaced):
                for model in _models(call):
                    request = Request(project, trace, call, model)
                    request.has_callers = trace.unit.node in called or any(
                        not step.is_call and step.function in invoked for step in call.stack[:1]
                    )
                    request.is_counted = (call.site, model.origin) not in used
                    found.append(request)
        compared = compared_ids(found)
        for request in found:
            site = request.id_site
            if request.status == "old" and site and (site in compared or self._stays(site)):
                request.status = "pinned"
        self._guarded = Guarded(traces)
        self.requests = without_stand_ins(self._guarded.without_guesses(found))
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
            and (
                given.model not in self.by_id
                or (handoff.is_library and not self._guarded.is_guess(handoff.stack, handoff.model))
            )
            and not (model_id.is_before(self.target) and self.is_pinned(given.model))
        ]

    @property
    def handed_off_ids(self) -> list[Site]:
        """The older IDs that reach only code which cannot be checked."""
        given = (handoff.model.expect(Const) for handoff in self.lost_handoffs)
        return [
            c.model for c in given if c.model and c.moved != c.value and c.model not in self.by_id
        ]

    @cached_property
    def conversations(self) -> list[Conversation]:
        """One for each checked request that is sent a history."""
        return [Conversation(request) for request in self.checked if request.get("messages")]
