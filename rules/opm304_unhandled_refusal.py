"""Replies that are used with no regard to why they stopped."""

import re
from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.rules.faults import call_span
from opus_migrate.rules.rule import Fault, Rule

HANDLED = re.compile(r"""["']refusal["']|!=\s*["']end_turn["']|raise .*stop_?[rR]eason""")


def check(program: Program) -> Iterator[Fault]:
    reported = set()
    for request in program.checked:
        reads = [use for use in request.uses("read") if use.detail == "content"]
        source = request.site.source
        if not reads or source in reported or not request.library.sends_thinking:
            continue
        if not any(HANDLED.search(s.text) for s in {source, *(use.site.source for use in reads)}):
            reported.add(source)
            message = "this reply is used with no check for a `refusal` or `max_tokens` stop"
            yield Fault(call_span(request.site), message, request, "check `stop_reason` first")


RULE = Rule(
    code="OPM304",
    name="unhandled-refusal",
    severity="note",
    summary="A reply is used without regard to a `refusal` or `max_tokens` stop.",
    explanation="""\
## What it does

Reports, once for each file, a reply whose content is read where nothing checks for `refusal`,
insists on `end_turn`, or raises on another stop reason.

## Why

A refusal is an HTTP 200 with empty or partial content, and so is a reply that ran out of room
while thinking.

## Fix

None. Check `stop_reason` before you use the content.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
print("".join(b.text for b in reply.content if b.type == "text"))
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
if reply.stop_reason != "end_turn":
    raise RuntimeError(f"no full answer: {reply.stop_reason}")
print("".join(b.text for b in reply.content if b.type == "text"))
""",
    source=DOCS + "build-with-claude/refusals-and-fallback",
)
