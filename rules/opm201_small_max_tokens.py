"""Limits that thinking can use up before the answer starts."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Value
from opus_migrate.rules.changes import RaiseLimit
from opus_migrate.rules.faults import at_value, call_span
from opus_migrate.rules.rule import Fault, Rule

UNSTREAMED, STREAMED, STREAMED_LOOP = 16_000, 64_000, 128_000


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        if "max_tokens" not in request.library.routes or not request.reply_is_read:
            continue
        message = (
            f"{request.judged_as.title} can spend this limit on thinking, and return no answer"
        )
        values = request.get("max_tokens")
        for value in values:
            change = _raised(request, value)
            if type(value.literal) is int and value.literal < _floor(request, value):
                label = f"thinking has to fit in {value.literal:,} too"
                yield at_value(
                    request, value, message, label, f"raise it to {change.limit:,}", change
                )
        is_unset = not values and not any(request.unknown_fields())
        if is_unset and (default := request.library.default_limit(request)):
            change = _raised(request, None)
            span = call_span(
                request.call.arguments.site, f"the default limit is {default:,} tokens"
            )
            yield Fault(span, message, request, f"set it to {change.limit:,}", change)


def _thinks_long(request: Request, value: Value | None) -> bool:
    return any(effort.literal in ("xhigh", "max") for effort in request.efforts(value))


def _floor(request: Request, value: Value | None) -> int:
    configured = request.project.options.min_max_tokens
    return max(configured, STREAMED) if _thinks_long(request, value) else configured


def _raised(request: Request, value: Value | None) -> RaiseLimit:
    call, floor = request.call, _floor(request, value)
    in_tool_loop = bool(call.tool_kinds and call.loops) or call.operation == "tool_runner"
    usual = (STREAMED_LOOP if in_tool_loop else STREAMED) if call.streamed else UNSTREAMED
    return RaiseLimit(value=value, limit=max(usual, floor), at_least=max(UNSTREAMED, floor))


RULE = Rule(
    code="OPM201",
    name="small-max-tokens",
    severity="warning",
    summary="`max_tokens` leaves no room for thinking.",
    explanation="""\
## What it does

Reports a limit under 4,096 (`min-max-tokens`), or under 64,000 at effort `xhigh` or `max`, when
the reply is read. A probe whose reply nobody reads is left alone. A library's small default
counts too.

## Why

The limit covers thinking and text together, and the model cannot see it. A reply can end with no
text, and no error. The API documents no minimum; 4,096 is this project's choice.

## Fix

Raises the limit. You pay for tokens that are used, not for the limit; if it was there to keep
answers short, say so in the prompt.

| Request | New limit |
|---|---|
| Unstreamed | 16,000, because the SDK refuses more than 21,333 with no timeout |
| Unstreamed at `xhigh` or `max` | 64,000, with a `timeout` |
| Streamed | 64,000 |
| Streamed tool loop | 128,000 |
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=300,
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
print("".join(b.text for b in reply.content if b.type == "text"))
""",
    source=DOCS + "build-with-claude/effort",
    holds=True,
)
