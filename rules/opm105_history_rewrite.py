"""Changes to what came before a thinking block that is replayed."""

from collections.abc import Iterator

from opus_migrate.lint.conversation import Conversation, Rewrite
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.rules.changes import Change, ExtendThinking, KeepTools, ReplayThinking
from opus_migrate.rules.faults import call_span, entry_span, rejection
from opus_migrate.rules.rule import Fault, Rule

DROP_BLOCK = ExtendThinking(
    key="block_binding",
    value={"prefix_mismatch_behavior": "drop_block"},
    beta="thinking-binding-controls-2026-08-01",
)
COMPACT = "let the API compact the history"
# What each kind of edit does, and the append-only way to do it.
KINDS = {
    "window": ("earlier turns are cut off", COMPACT),
    "delete": ("earlier turns are deleted", COMPACT),
    "bounded": ("earlier turns fall out", COMPACT),
    "insert": ("a turn is put before earlier ones", "append it"),
    "edit": ("an earlier turn is changed", "shorten results before they are sent"),
    "withdrawn": ("this is sent and later left out", "send a system message with `clear_at`"),
    "system": ("the system prompt changes", 'freeze it and append a `role: "system"` message'),
    "tools": ("the tool list changes", "append `tool_addition` and `tool_removal` blocks"),
    "no tools": ("the tools are left out", 'keep them and send `tool_choice={"type": "none"}`'),
}  # fmt: skip


def check(program: Program) -> Iterator[Fault]:
    for conversation in program.conversations:
        request = conversation.request
        if request.library.sends_thinking and request.call.operation != "batch":
            yield from _partly_dropped(conversation)
            if not any(request.child(value, "block_binding") for value in request.get("thinking")):
                rewrites = {rewrite.site: rewrite for rewrite in conversation.rewrites()}
                yield from (_fault(request, rewrite) for rewrite in rewrites.values())


def _fault(request: Request, rewrite: Rewrite) -> Fault:
    what, instead = KINDS[rewrite.kind]
    change: Change | None = DROP_BLOCK
    fix = f"have the API drop the stale thinking (`drop_block`). To keep the reasoning, {instead}"
    if rewrite.kind == "no tools" and rewrite.earlier.library is request.library:
        fix, change = instead, KeepTools(earlier=rewrite.earlier, otherwise=DROP_BLOCK)
    elif request.platform == "bedrock-runtime":
        fix, change = f"{instead}: `drop_block` is unconfirmed on bedrock-runtime", None
    mark = call_span if rewrite.site == request.site else entry_span
    message = f"{rejection(request)}: it replays thinking after an edit"
    return Fault(mark(rewrite.site, what), message, request, fix, change)


def _partly_dropped(conversation: Conversation) -> Iterator[Fault]:
    request = conversation.request
    message = f"{rejection(request)}: it replays only some of a turn's thinking"
    fix = "send every thinking block back as it came"
    # Only then are some of a turn's blocks empty and others not.
    has_notes = any(display.literal == "updates" for display in request.displays)
    for replay in conversation.replays:
        if has_notes and (test := conversation.filters_empty_thinking(replay)):
            span = test.span("empty thinking blocks are left out")
            yield Fault(span, message, request, fix, ReplayThinking(replay=replay))
        elif lone := conversation.lone_thinking(replay):
            span = lone.site.span("a turn can have several thinking blocks")
            yield Fault(span, message, request, fix, ReplayThinking(replay=replay, instead_of=lone))


RULE = Rule(
    code="OPM105",
    name="history-rewrite",
    severity="error",
    summary="Thinking is replayed after earlier turns, the system prompt or the tools changed.",
    explanation="""\
## What it does

Reports an edit to a conversation in which thinking blocks are sent back: a window, `pop`, `del`,
a bounded deque, a summary, shortened results, pruned screenshots, a reminder that is taken back,
a system prompt or tool list that varies, a last call without tools, or thinking blocks dropped in
part.

It is quiet on text-only histories, appends, moved `cache_control` markers, a new conversation,
and requests that set `block_binding`.

## Why

Each thinking block is bound to everything before it. Accounts created from 2026-08-31 get a 400
when that has changed. Older accounts do not, so your own tests can pass while a new customer's
run fails.

## Fix

A last call without tools gets them back, with `tool_choice` `none`. Any other edit gets
`drop_block` and its beta header, on the affected requests alone. The API then discards the stale
blocks, which loses that reasoning and the prompt cache from there on. The lasting cure is to only
ever append:

| Edit | Append-only form |
|---|---|
| Window, deletion, summary | Compaction (`compact-2026-09-04`) |
| Shortened results, pruned images | Shrink before sending, or `context_management` |
| Changing system prompt | A `role: "system"` message |
| Changing tools | `tool_addition` and `tool_removal` blocks |
| Reminder taken back | A system message with `clear_at` |

On `bedrock-runtime`, where `drop_block` is unconfirmed, the group is held.
""",
    check=check,
    bad="""\
messages = [{"role": "user", "content": "Research owls."}]
while True:
    del messages[1:-4]
    reply = client.messages.create(
        model="claude-opus-5", max_tokens=16000, tools=TOOLS, messages=messages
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
messages = [{"role": "user", "content": "Research owls."}]
while True:
    del messages[1:-4]
    reply = client.messages.create(
        model="claude-opus-5-5",
        max_tokens=16000,
        tools=TOOLS,
        messages=messages,
        extra_body={
            "thinking": {
                "type": "adaptive",
                "block_binding": {"prefix_mismatch_behavior": "drop_block"},
            }
        },
        extra_headers={"anthropic-beta": "thinking-binding-controls-2026-08-01"},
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
    source=DOCS + "build-with-claude/preserved-thinking",
    api_error=(
        "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    ),
)
