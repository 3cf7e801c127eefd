"""One call, as it is sent to one model, read in the API's own field names."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.libraries.library import Route
from opus_migrate.lint.models import parse_id
from opus_migrate.lint.project import Project
from opus_migrate.lint.tracer.paths import MIGRATED, Guard, can_hold, compatible
from opus_migrate.lint.tracer.records import Call, Trace, Use
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Const,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
    is_sentinel,
    parts_in,
)

if TYPE_CHECKING:
    from opus_migrate.lint.files.limits import Limit

Status = Literal["old", "current", "pinned", "other", "unresolved"]
EFFORTS = ("low", "medium", "high", "xhigh", "max")
# Reading only these does not depend on what the model wrote.
ENVELOPE = frozenset({
    "usage", "id", "model", "stop_reason", "_request_id", "request_id", "headers", "status",
    "status_code", "ok", "raise_for_status", "ResponseMetadata", "json", "body", "parse",
    "usage_metadata", "response_metadata",
})  # fmt: skip


class Tool(NamedTuple):
    value: Value
    kind: str  # Its `type`; empty for a custom tool.


def _adds_to_block(statement: ast.stmt) -> bool:
    """`block["thinking"] += ...`, as where a block is put together from a stream."""
    match statement:
        case ast.AugAssign(ast.Subscript(slice=ast.Constant("thinking"))):
            return True
    return False


class Request:
    def __init__(self, project: Project, trace: Trace, call: Call, model: Value) -> None:
        self.project, self.trace, self.call, self.model = project, trace, call, model
        self.library, self.site = call.library, call.site
        self.model_id = parse_id(model.literal)
        self.id_site: Site | None = getattr(model.thing, "model", None)
        self.has_callers = False  # Then what a parameter may be is known from them.
        self.is_counted = True
        self.judged_as = project.target
        self.status: Status = "other" if isinstance(model.thing, Const) else "unresolved"
        if self.model_id and self.model_id.is_before(project.target):
            self.status = "old"
        elif self.model_id:
            self.status, self.judged_as = "current", self.model_id.model
        context = call.guard | model.when
        side = -MIGRATED if -MIGRATED in context else MIGRATED
        self.context: Guard = context | {side}
        self._fields: dict[tuple[str, Value | None], Values] = {}

    @property
    def is_checked(self) -> bool:
        return self.status in ("old", "current")

    @cached_property
    def platform(self) -> str:
        return self.library.platform(self)

    @property
    def lacks_profile(self) -> bool:
        """Whether it goes to bedrock-runtime under a base ID, which that no longer serves."""
        prefix = self.model_id.prefix if self.model_id else ""
        return prefix.rpartition("/")[2] == "anthropic." and self.platform == "bedrock-runtime"

    @cached_property
    def root(self) -> Value:
        return Value(self.call.arguments, *self.call.arguments.site, when=self.context)

    def entries(self, holder: Value, key: str) -> Values:
        """A key's alternatives, with ABSENT and None."""
        if not isinstance(holder.thing, Mapping):
            return []
        when = holder.when | self.context
        found = holder.thing.entries.get(key) or [holder.holding(ABSENT)]
        return [value.under(when) for value in found if self._can_be(value.when, when)]

    def _can_be(self, guard: Guard, context: Guard) -> bool:
        return guard <= context or (
            compatible(guard, context)
            and can_hold(guard - context, context | guard, self.call.cases)
        )

    def child(self, holder: Value, key: str) -> Values:
        return [value for value in self.entries(holder, key) if self._is_sent(value)]

    def _is_sent(self, value: Value) -> bool:
        thing = value.thing
        if isinstance(thing, Opaque):
            return not (
                is_sentinel(thing) or thing.is_override or (thing.is_open and self.has_callers)
            )
        return thing is not ABSENT and value.literal is not None

    def at(self, route: Route, beside: Value | None = None) -> Values:
        values = [self.root.under(beside.when) if beside else self.root]
        for key in route:
            values = [found for value in values for found in self.child(value, key)]
        return values

    def get(self, field: str, beside: Value | None = None) -> Values:
        """What a field can be; with `beside`, only when that value is sent too."""
        if (field, beside) not in self._fields:
            routes = self.library.routes.get(field, ())
            self._fields[field, beside] = [v for route in routes for v in self.at(route, beside)]
        return list(self._fields[field, beside])

    def route_of(self, field: str, value: Value) -> Route:
        routes = self.library.routes[field]
        return next(route for route in routes if any(v.node is value.node for v in self.at(route)))

    def elements(self, values: Values) -> Values:
        return [
            element.under(value.when | item.when)
            for value in values
            if isinstance(value.thing, Seq)
            for item in value.thing.items
            for element in item.values
            if compatible(element.when | item.when, value.when | self.context)
        ]

    def efforts(self, beside: Value | None = None) -> Values:
        found = self.get("effort", beside)
        return [
            v for v in found if not isinstance(v.thing, Const) or v.literal in (*EFFORTS, "minimal")
        ]

    @cached_property
    def displays(self) -> Values:
        return [found for value in self.get("thinking") for found in self.child(value, "display")]

    @cached_property
    def tools(self) -> list[Tool]:
        return [
            Tool(value, next((str(kind.literal) for kind in self.child(value, "type")), ""))
            for value in self.elements(self.get("tools"))
        ]

    @cached_property
    def betas(self) -> Values:
        """Each string that names betas. A header's string may name several."""
        given = self.get("betas")
        return [v for v in (*given, *self.elements(given)) if isinstance(v.literal, str)]

    def unknown_fields(self) -> Iterator[Value]:
        """Spreads and bodies that cannot be read, and so could hold any field."""
        routes = (
            *self.library.routes.get("thinking", ()),
            *self.library.routes.get("tool_choice", ()),
        )
        for prefix in dict.fromkeys(route[:end] for route in routes for end in range(len(route))):
            for holder in self.at(prefix):
                if isinstance(holder.thing, Mapping):
                    spreads = (v for v in holder.thing.unknown if compatible(v.when, holder.when))
                    yield from filter(self._is_sent, spreads)
                else:
                    yield holder

    def uses(self, *kinds: str) -> list[Use]:
        found = (use for use in self.call.uses if use.kind in kinds)
        return [use for use in found if compatible(use.guard | use.value.when, self.context)]

    @cached_property
    def thinking_reads(self) -> list[Use]:
        """Where thinking text is read, other than to test it or to copy its block for replay."""
        reads = self.uses("read")
        tested = {use.value.node for use in self.uses("test")}
        copied = {use.site.statement for use in reads if use.detail == "signature"}
        return [
            use
            for use in reads
            if getattr(use.part.shape.fields.get(use.detail), "role", "") == "thinking"
            and use.site.node not in tested
            and use.site.statement not in copied
            and not (copied and _adds_to_block(use.site.statement))
        ]

    @cached_property
    def reply_is_read(self) -> bool:
        call = self.call
        if call.operation in ("count_tokens", "agent"):
            return False
        if call.is_draft or call.operation in ("batch", "tool_runner"):
            return True
        returned = any(part.call is call for part in parts_in(self.trace.returns, 3))
        if returned and not self.has_callers:
            return True
        return any(
            use.kind != "read" or use.detail not in ENVELOPE
            for use in self.uses("read", "iterate", "pick", "keep", "escape", "spread")
        )

    def limit(self, package: str) -> Limit | None:
        return self.project.versions.limit(package, self.site.source.path)

    def allows(self, package: str, version: str) -> bool:
        """Whether this release, or a later one, may be the one that is installed."""
        limit = self.limit(package)
        return limit is None or limit.allows(version)

    def requires(self, package: str, version: str) -> bool:
        """Whether nothing earlier than this release can be installed."""
        limit = self.limit(package)
        return limit is not None and limit.allows(version) and not limit.floor_below(version)
