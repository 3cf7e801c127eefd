"""Readers of thinking text that is now empty."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.rules.changes import ExtendThinking
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    chosen = {request.site for request in program.checked if request.displays}
    for request in program.checked:
        settings = request.get("thinking")
        # An explicit display, even "omitted", is the author's choice.
        if request.site in chosen or any(
            request.library.thinking_mode(request, v) is None for v in settings
        ):
            continue
        for use in request.thinking_reads:
            message = (
                f"{request.judged_as.title} returns empty thinking unless a summary is asked for"
            )
            change = ExtendThinking(key="display", value="summarized")
            span = use.site.span("this is empty")
            yield Fault(span, message, request, 'set `display` to "summarized"', change)


RULE = Rule(
    code="OPM205",
    name="hidden-thinking",
    severity="warning",
    summary="Code reads thinking text that is now empty.",
    explanation="""\
## What it does

Reports a read of a thinking block's or delta's text where the request sets no `display`. Copying
the text in order to replay the block is not a read.

## Why

Up to Opus 4.6 a summary came by default. From Opus 4.7 on the text is empty unless you ask for
it.

## Fix

Sets `display: "summarized"`, which changes neither the cost nor the signature.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-4-6",
    max_tokens=16000,
    thinking={"type": "adaptive"},
    messages=[{"role": "user", "content": "Hi"}],
)
for block in reply.content:
    if block.type == "thinking":
        print(block.thinking)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    thinking={"type": "adaptive", "display": "summarized"},
    messages=[{"role": "user", "content": "Hi"}],
)
for block in reply.content:
    if block.type == "thinking":
        print(block.thinking)
""",
    source=DOCS + "build-with-claude/thinking",
)
