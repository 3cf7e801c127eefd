"""Checks that the edits for Opus did not reach the requests to Claude's other models."""

from opus_migrate.lint.libraries.library import SAMPLING
from opus_migrate.lint.program import Program
from opus_migrate.lint.tracer.paths import can_hold
from opus_migrate.lint.tracer.values import Mapping

FIELDS = ("max_tokens", *SAMPLING, "effort", "thinking", "tool_choice")


def _sent_to_others(program: Program) -> set[tuple[str, str, object]]:
    found: set[tuple[str, str, object]] = set()
    for request in program.requests:
        model = request.model.literal
        if request.model_id or not isinstance(model, str) or "claude" not in model:
            continue
        for field in FIELDS:
            for value in request.get(field):
                if not can_hold(value.when, value.when | request.context, request.call.cases):
                    continue
                setting = (
                    value.thing.literal("type") if type(value.thing) is Mapping else value.literal
                )
                if isinstance(setting, str | int | float):
                    found.add((model, field, setting))
    return found


def leaves_others_alone(before: Program, after: Program) -> bool:
    """Whether each of them is sent the same settings as before, as far as they are known."""
    return _sent_to_others(before) == _sent_to_others(after)
