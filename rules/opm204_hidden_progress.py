"""Tool loops that show the text written between calls."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.paths import compatible
from opus_migrate.lint.tracer.records import Call, Use
from opus_migrate.rules.changes import ExtendThinking, ShowProgress
from opus_migrate.rules.faults import call_span
from opus_migrate.rules.rule import Fault, Rule

UPDATES = ExtendThinking(key="display", value="updates", beta="thinking-display-updates-2026-08-18")


def check(program: Program) -> Iterator[Fault]:
    followers: dict[Call, Call] = {
        earlier: conversation.request.call
        for conversation in reversed(program.conversations)
        if (earlier := conversation.continued)
    }
    for request in program.checked:
        if not request.library.sends_thinking or request.thinking_reads:
            continue
        for use in request.uses("show"):
            if use.part.role == "text" and _is_between_calls(
                request, use, followers.get(request.call)
            ):
                message = f"{request.judged_as.title} writes its progress notes in thinking blocks"
                fix = "ask for progress updates, and show those blocks too"
                span = call_span(use.site, "this goes quiet between tool calls")
                yield Fault(
                    span, message, request, fix, ShowProgress(show=use, request_change=UPDATES)
                )


def _is_between_calls(request: Request, use: Use, follower: Call | None) -> bool:
    guard = use.guard | use.value.when
    if not compatible(guard, request.call.outcomes["tool_use"]):
        return False
    if request.call.operation == "tool_runner":
        return any(
            getattr(v.thing, "role", "") in ("message", "stream")
            for x in use.loops
            for v in x.items
        )
    if not follower or follower.time < use.time or not compatible(guard, follower.guard):
        return False
    return not follower.loops or follower.loops[-1] in use.loops


RULE = Rule(
    code="OPM204",
    name="hidden-progress",
    severity="warning",
    summary="A tool loop shows the text that is written between calls.",
    explanation="""\
## What it does

Reports a tool loop that prints, logs, yields or passes on the model's text on a turn that goes on
to call a tool.

## Why

Opus 5.5 writes those notes in thinking blocks, which are empty by default. Nothing fails: the
screen just stays quiet until the work is done.

## Fix

Sets `display: "updates"` with its beta header, and shows each thinking block that has text the
way that text is shown.
""",
    check=check,
    bad="""\
messages = [{"role": "user", "content": "Research owls."}]
while True:
    reply = client.messages.create(
        model="claude-opus-5", max_tokens=16000, tools=TOOLS, messages=messages
    )
    for block in reply.content:
        if block.type == "text":
            print(block.text)
    if reply.stop_reason != "tool_use":
        break
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": run(block.input)}
        for block in reply.content
        if block.type == "tool_use"
    ]
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
""",
    good="""\
messages = [{"role": "user", "content": "Research owls."}]
while True:
    reply = client.messages.create(
        model="claude-opus-5-5",
        max_tokens=16000,
        tools=TOOLS,
        messages=messages,
        extra_body={"thinking": {"type": "adaptive", "display": "updates"}},
        extra_headers={"anthropic-beta": "thinking-display-updates-2026-08-18"},
    )
    for block in reply.content:
        if block.type == "text":
            print(block.text)
        elif block.type == "thinking" and block.thinking:
            print(block.thinking)
    if reply.stop_reason != "tool_use":
        break
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": run(block.input)}
        for block in reply.content
        if block.type == "tool_use"
    ]
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})
""",
    source=DOCS + "build-with-claude/thinking",
)
