"""Tool loops that send a turn back without its thinking."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.rules.changes import ReplayThinking
from opus_migrate.rules.faults import SENT_HERE, entry_span
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for conversation in program.conversations:
        request = conversation.request
        latest = [replay for replay in conversation.replays if replay.call is conversation.previous]
        # With no display set, every thinking block is empty.
        is_hidden = all(display.literal == "omitted" for display in request.displays)
        kept = (
            replay.has_thinking and not (is_hidden and conversation.filters_empty_thinking(replay))
            for replay in latest
        )
        if not request.library.sends_thinking or any(kept):
            continue
        # Later copies of a turn add nothing to the first, which was made from the reply.
        by_loop = {replay.taken and replay.taken.site: replay for replay in reversed(latest)}
        for replay in (replay for replay in by_loop.values() if replay.has_tool_call):
            for content in request.child(replay.turn, "content"):
                message = "this tool loop throws the model's reasoning away after each turn"
                span = entry_span(content.origin, "the thinking blocks are left out")
                related = [entry_span(content.site, SENT_HERE)]
                if (
                    replay.taken
                    and (loop := replay.taken.site).statement is not content.origin.statement
                ):
                    related.insert(0, loop.span("the turn is built from these blocks"))
                fix = "send the thinking blocks back with the turn"
                yield Fault(
                    span, message, request, fix, ReplayThinking(replay=replay), tuple(related)
                )


RULE = Rule(
    code="OPM203",
    name="dropped-thinking",
    severity="warning",
    summary="A tool loop rebuilds or filters the assistant's turn.",
    explanation="""\
## What it does

Reports an assistant turn that is sent back with its tool calls and without its thinking blocks.

## Why

The request is accepted, as far as the documentation shows, but the model loses its reasoning at
every step.

## Fix

Sends the thinking blocks back too. That can turn a harmless trimming of the history into a 400,
so `history-rewrite` is checked again and fixed in the same run.
""",
    check=check,
    bad="""\
messages = [{"role": "user", "content": "Research owls."}]
while True:
    reply = client.messages.create(
        model="claude-opus-5", max_tokens=16000, tools=TOOLS, messages=messages
    )
    turn = [b for b in reply.content if b.type in ("text", "tool_use")]
    if reply.stop_reason != "tool_use":
        break
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": run(block.input)}
        for block in reply.content
        if block.type == "tool_use"
    ]
    messages.append({"role": "assistant", "content": turn})
    messages.append({"role": "user", "content": results})
""",
    good="""\
messages = [{"role": "user", "content": "Research owls."}]
while True:
    reply = client.messages.create(
        model="claude-opus-5-5", max_tokens=16000, tools=TOOLS, messages=messages
    )
    turn = reply.content
    if reply.stop_reason != "tool_use":
        break
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": run(block.input)}
        for block in reply.content
        if block.type == "tool_use"
    ]
    messages.append({"role": "assistant", "content": turn})
    messages.append({"role": "user", "content": results})
""",
    source=DOCS + "build-with-claude/preserved-thinking",
)
