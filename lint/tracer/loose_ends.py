"""What a finished run leaves for the callers of its code to decide."""

from opus_migrate.lint.tracer import replies
from opus_migrate.lint.tracer.records import Call, Trace
from opus_migrate.lint.tracer.values import Mapping, Opaque, Seq, Thing, descendants, parts_in


def holds_id(thing: Thing) -> bool:
    keys = list(thing.keys.values()) if isinstance(thing, Mapping) else []
    inner = descendants(keys + (thing.values if isinstance(thing, Seq) else []), 0)
    values = [thing, *(value.thing for value in inner)]
    if isinstance(thing, Mapping):
        values += [v.thing for row in thing.entries.values() for v in descendants(row, 1)]
    return any(getattr(value, "model", None) for value in values)


def keeps_history(call: Call) -> bool:
    return any(use.detail == "outlives" for use in call.uses)


def is_open(call: Call) -> bool:
    """Whether a caller decides something about this request that a rule looks at."""
    if any(getattr(value.thing, "is_open", False) for value in call.models):
        return True
    if call.models and not call.followed:
        return False
    depths = {"messages": 1, "system": 0 if call.tool_kinds else -1, "tools": 1}
    fields = [(None, call.arguments.unknown), *call.arguments.entries.items()]
    return any(
        isinstance(value.thing, Opaque) and value.thing.is_open
        for key, values in fields
        for value in descendants(values, depths.get(str(key), 2))
    )


def needs_audience(trace: Trace) -> bool:
    """Whether it has a tool loop, and only its callers can show that a person takes part."""
    return not trace.has_person and any(call.tool_kinds and call.loops for call in trace.calls)


def passes_on_reply(trace: Trace) -> bool:
    returned = any(part.role in replies.WHOLE_ROLES for part in parts_in(trace.returns, 3))
    return returned or any(map(keeps_history, trace.calls))
