"""Raises `max_tokens` at the first place, from where it was written, that nothing else needs."""

import ast
import re

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.overrides import override
from opus_migrate.codemods.style import SELF, Code
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import ABSENT, Value
from opus_migrate.rules.changes import RaiseLimit

SDK_CEILING = 21_333  # Above this the SDK refuses an unstreamed call that has no timeout.
TIMEOUT_SECONDS = 1800
BOUNDS = ("le", "lt", "max", "max_value")


def _has_ceiling(request: Request) -> bool:
    library = request.library
    return library.has_ceiling and not request.call.streamed and not library.has_timeout(request)


def raise_limit(fields: Fields, change: RaiseLimit) -> None:
    request, value = fields.request, change.value
    if change.limit > SDK_CEILING and _has_ceiling(request):
        fields.put("timeout", TIMEOUT_SECONDS, beside=value)
    if value is None:
        fields.put("max_tokens", change.limit)
        return
    for hop in fields.hops(value):
        limit = _limit_for_all(fields, hop, change)
        if limit and (hop.via or not _is_tied_down(fields, hop)):
            fields.editor.set(hop.site, _raised(fields, hop, limit))
            return
    if fields.pass_from_caller(value, change.limit):
        return
    try:
        fields.replace(value, _raised(fields, value, change.limit))
    except Unfixable:
        # The limit is written in several places, so it is raised where they meet.
        at_least = Code(f"max({SELF}, {change.limit})")
        is_plain = request.route_of("max_tokens", value) == ("max_tokens",)
        is_set = all(v.thing is not ABSENT for v in request.entries(request.root, "max_tokens"))
        tools = fields.editor, fields.sharing, request
        if not (is_plain and is_set and override(*tools, "max_tokens", at_least)):
            raise


def _limit_for_all(fields: Fields, hop: Value, change: RaiseLimit) -> int | None:
    """A limit that suits every request that gets its limit through this expression."""
    if not fields.owns(hop.site):
        return None
    if hop.via and isinstance(hop.site.parent, ast.Call) and isinstance(hop.literal, str):
        return None
    others = [r for r in fields.sharing.requests(hop.node) if r.site != fields.request.site]
    if not any(map(_has_ceiling, others)):
        return change.limit
    return change.at_least if change.at_least <= SDK_CEILING else None


def _is_tied_down(fields: Fields, origin: Value) -> bool:
    """Whether the number is validated against a maximum, or has another job too."""
    calls = [n for n in list(origin.source.ancestors(origin.node))[:2] if isinstance(n, ast.Call)]
    is_bounded = any(
        keyword.arg in BOUNDS or ast.unparse(call.func).endswith(("slider", "number_input"))
        for call in calls
        for keyword in (*call.keywords, ast.keyword("", call))
    )
    return is_bounded or fields.sharing.has_other_uses(origin.site)


def _raised(fields: Fields, hop: Value, limit: int) -> object:
    is_computed = hop.source.is_python and any(name.islower() for name in hop.site.names)
    if is_computed and not hop.via:
        return Code(f"max({SELF}, {limit})")
    if not hop.via:
        if isinstance(hop.literal, str):
            return str(limit)
        is_grouped = hop.source.is_python and re.search(r"\d_\d{3}\b", hop.source.text)
        return Code(f"{limit:_}") if is_grouped else limit
    # Never lower a limit that reaches this expression from somewhere else.
    entries = (
        entry
        for request in fields.sharing.requests(hop.node)
        if request.is_checked
        for route in request.library.routes.get("max_tokens", ())
        for holder in request.at(route[:-1])
        for entry in request.entries(holder, route[-1])
        if any(other.node is hop.node for other in entry.trail())
    )
    is_parameter = any(isinstance(step.node, ast.arg) for step in hop.trail())
    if is_parameter or not all(type(e.literal) is int and e.literal < limit for e in entries):
        return Code(f"max({SELF}, {limit})")
    return limit
