"""Requests that end with the assistant's turn."""

import re
from collections.abc import Iterator

from opus_migrate.lint.conversation import Conversation
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import Const, Item, Seq, Value, descendants, parts_in
from opus_migrate.rules.changes import DropPrefill
from opus_migrate.rules.faults import rejected
from opus_migrate.rules.rule import Fault, Rule

OPENING = r"(?s)\s*(```\w*\s*)?([\[{<].*)?"


def check(program: Program) -> Iterator[Fault]:
    for conversation in program.conversations:
        request = conversation.request
        for turn, item, history in conversation.last_turns():
            if request.library.role(request, turn) != "assistant":
                continue
            if not _is_prefill(conversation, turn, item, history):
                yield from _left_open(conversation, turn, item, history)
                continue
            opening = _opening(conversation, turn)
            change = (
                DropPrefill(turn=turn, opening=opening)
                if opening and not request.call.streamed
                else None
            )
            fix = "ask for the opening in the system prompt" + (
                ", and take it off the reply" if change else " or use structured output"
            )
            yield rejected(request, turn, "the last turn must be the user's", fix, change)


def _is_prefill(conversation: Conversation, turn: Value, item: Item, history: Seq) -> bool:
    request = conversation.request
    pieces = [v.thing for v in descendants([turn], 4) if isinstance(v.thing, Part)]
    if parts := [*pieces, *parts_in([turn], 4)]:
        # Sending a paused turn back is allowed; asking to go on after the limit is not.
        return all(part.call.outcomes["max_tokens"] <= request.context for part in parts)
    if item.when <= request.context | history.guard:
        return True
    # One that is only sometimes last must be fixed text or a parameter, and in no loop of its own.
    loops = getattr(turn.thing, "loops", ())
    earlier = [call for call in request.trace.calls if call.time < request.call.time]
    is_logged = any(
        getattr(s, "original", 0) is history.original for c in earlier for s in c.turn_prints
    )
    # A loop that always adds a question and then an answer ends on an answer.
    last = conversation.items(history)[-2:]
    is_pair = len(last) == 2 and last[1] is item and last[0].when == item.when
    return (is_pair or set(loops) <= set(request.call.loops)) and not is_logged


def _left_open(
    conversation: Conversation, turn: Value, item: Item, history: Seq
) -> Iterator[Fault]:
    """A loop that adds a question and perhaps an answer. Only the data says how it ends."""
    request, last = conversation.request, conversation.items(history)[-2:]
    is_built = set(getattr(turn.thing, "loops", ())) - set(request.call.loops)
    if is_built and last[-1] is item and last[0].when < item.when and not parts_in([turn], 4):
        message = f"if this is the last turn, {request.judged_as.title} rejects it with a 400"
        fix = "make sure that the user's turn comes last"
        yield Fault(turn.origin.span(), message, request, fix, severity="note")


def _opening(conversation: Conversation, turn: Value) -> str | None:
    content = conversation.request.child(turn, "content")
    texts = [
        v for v in descendants(content, 2) if isinstance(v.thing, Const) and v.literal != "text"
    ]
    text = texts[0].literal if len(texts) == 1 else None
    return text.strip() if isinstance(text, str) and re.fullmatch(OPENING, text) else None


RULE = Rule(
    code="OPM107",
    name="prefill",
    severity="error",
    summary="The last turn is the assistant's.",
    explanation="""\
## What it does

Reports a request whose messages end with an assistant turn. A paused turn that is sent back to be
resumed is not reported. Where a loop builds the turns and only the data says whose is last, it is a
note.

## Why

From Opus 4.6 on, a prefilled answer is a 400.

## Fix

Where the prefill is an opening brace, bracket, tag or code fence, removes the turn, asks for that
opening in the system prompt, and takes it off the reply, so that the reader sees what it saw
before. Any other prefill holds its group. For JSON, `output_config.format` is the better cure.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-4-5",
    max_tokens=16000,
    messages=[
        {"role": "user", "content": "Describe an owl in JSON."},
        {"role": "assistant", "content": "{"},
    ],
)
for block in reply.content:
    if block.type == "text":
        print("{" + block.text)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[
        {"role": "user", "content": "Describe an owl in JSON."},
    ],
    system="Start your reply with { and put nothing before it.",
)
for block in reply.content:
    if block.type == "text":
        print("{" + block.text.lstrip().removeprefix("{"))
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    api_error=(
        "This model does not support assistant message prefill. The conversation must end"
        " with a user message."
    ),
)
