"""Unattended loops that take any text-only turn for the end of the work."""

import re
from collections.abc import Iterator

from opus_migrate.lint.conversation import Conversation
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.rules.faults import call_span
from opus_migrate.rules.rule import Fault, Rule

FINISHING_TOOL = re.compile(r"done|finish|complete|submit|final", re.IGNORECASE)


def check(program: Program) -> Iterator[Fault]:
    attended = {c.request.site for c in program.conversations if _is_attended_or_checked(c)}
    for conversation in program.conversations:
        request = conversation.request
        if conversation.continued and request.call.loops and request.site not in attended:
            message = f"this loop stops if {request.judged_as.title} ends a turn to report progress"
            fix = "check that the work is done before you stop: see `opus-migrate rule early-stop`"
            yield Fault(call_span(request.site), message, request, fix)


def _is_attended_or_checked(conversation: Conversation) -> bool:
    request, previous = conversation.request, conversation.previous
    names = [name.literal for tool in request.tools for name in request.child(tool.value, "name")]
    goes_on_after_text = previous and not previous.outcomes["tool_use"] <= request.context
    is_forced = any(request.library.is_forced(request, v) for v in request.get("tool_choice"))
    has_finish = any(FINISHING_TOOL.search(str(name)) for name in names)
    return bool(request.trace.has_person or goes_on_after_text or is_forced or has_finish)


RULE = Rule(
    code="OPM303",
    name="early-stop",
    severity="note",
    summary='An unattended loop takes a text-only turn for "done".',
    explanation="""\
## What it does

Reports a tool loop that always stops at the first turn with no tool call. It is quiet where a
person answers between turns, where the loop can go on after a text turn, and where a tool such as
`finish` marks the end.

## Why

Opus 5.5 sometimes ends a turn only to report progress, so such a loop can quit with work left.

## Fix

None, because only you know what "done" means. The mended example is a recipe:

- Keep a task list or another completion check, and list what is left when you ask to go on.
- Wait for background work before you judge, and pass on its output.
- Go on automatically at most three times.
- Put the instructions for unattended work in the first request: adding them later is an edit.

Never use it for destructive work, or where a person should approve each step.
""",
    check=check,
    bad="""\
messages = [{"role": "user", "content": "Research owls."}]
while True:
    reply = client.messages.create(
        model="claude-opus-5-5", max_tokens=16000, tools=TOOLS, messages=messages
    )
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
SYSTEM = "You work unattended. Stop only when every task is done or you are blocked."
messages = [{"role": "user", "content": "Migrate all five endpoints."}]
continuations = 0
while True:
    reply = client.messages.create(
        model="claude-opus-5-5",
        max_tokens=16000,
        system=SYSTEM,
        tools=TOOLS,
        messages=messages,
    )
    if reply.stop_reason not in ("tool_use", "end_turn"):
        raise RuntimeError(f"stopped early: {reply.stop_reason}")
    messages.append({"role": "assistant", "content": reply.content})
    if reply.stop_reason == "tool_use":
        results = [
            {"type": "tool_result", "tool_use_id": b.id, "content": run(b.input)}
            for b in reply.content
            if b.type == "tool_use"
        ]
        messages.append({"role": "user", "content": results})
        continue
    output = wait_for_background_work()
    left = open_tasks()
    if not left:
        break
    if continuations == 3:
        raise RuntimeError(f"still open: {left}")
    continuations += 1
    messages.append({"role": "user", "content": f"{output}\\nStill open: {left}"})
""",
    source=DOCS + "build-with-claude/prompt-engineering/prompting-claude-opus-5-5",
)
