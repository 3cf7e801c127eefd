"""Effort that varies within a cached conversation."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.tracer.values import descendants
from opus_migrate.rules.faults import call_span, entry_span
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for conversation in program.conversations:
        request, previous = conversation.request, conversation.previous
        if not previous or previous.fingerprints["effort"] == request.call.fingerprints["effort"]:
            continue
        tables = (getattr(value.thing, "entries", ()) for value in descendants([request.root], 6))
        if any("cache_control" in table or "cachePoint" in table for table in tables):
            efforts = request.efforts()
            span = entry_span(efforts[0].site) if efforts else call_span(request.site)
            message = "changing effort within a conversation invalidates its prompt cache"
            yield Fault(
                span, message, request, "append a system message with `output_config` instead"
            )


RULE = Rule(
    code="OPM302",
    name="effort-breaks-cache",
    severity="note",
    summary="Top-level effort varies within a cached conversation.",
    explanation="""\
## What it does

Reports a conversation that uses `cache_control` and whose requests differ in
`output_config.effort`.

## Why

Each change of the top-level effort invalidates the prompt cache.

## Fix

None. Keep the top-level effort fixed and append `{"role": "system", "content": [],
"output_config": {"effort": ...}}`, with the header `mid-conversation-output-config-2026-07-01`.
That message must stay in the history.
""",
    check=check,
    bad="""\
messages = []
for question, effort in [("Plan it.", "high"), ("Name it.", "low")]:
    messages.append({"role": "user", "content": question})
    reply = client.messages.create(
        model="claude-opus-5-5",
        max_tokens=16000,
        cache_control={"type": "ephemeral"},
        output_config={"effort": effort},
        messages=messages,
    )
    messages.append({"role": "assistant", "content": reply.content})
""",
    good="""\
messages = []
for question, effort in [("Plan it.", "high"), ("Name it.", "low")]:
    level = {"effort": effort}
    messages.append({"role": "system", "content": [], "output_config": level})
    messages.append({"role": "user", "content": question})
    reply = client.messages.create(
        model="claude-opus-5-5",
        max_tokens=16000,
        cache_control={"type": "ephemeral"},
        output_config={"effort": "medium"},
        extra_headers={"anthropic-beta": "mid-conversation-output-config-2026-07-01"},
        messages=messages,
    )
    messages.append({"role": "assistant", "content": reply.content})
""",
    source=DOCS + "build-with-claude/effort",
)
