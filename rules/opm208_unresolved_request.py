"""Files and parts of requests that could matter and cannot be read."""

import ast
import re
from collections.abc import Iterator

from opus_migrate.lint.files.source import Source, Span
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Const
from opus_migrate.rules.faults import call_span, entry_span
from opus_migrate.rules.rule import Fault, Rule

COULD_MATTER = rb"(?i)content\b|messages|max_tokens|thinking|tool_choice|temperature|model\b"
BY_HAND = "check it yourself, then add an ignore comment"


def check(program: Program) -> Iterator[Fault]:
    for request in program.requests:
        if request.is_checked:
            yield from _unknown_parts(request)
        elif request.status == "unresolved" and request.library.claude_only:
            fix = "name its model with --assume-model, or give it a default"
            yield Fault(
                call_span(request.site), "this request's model cannot be traced", request, fix
            )
    for handoff in program.lost_handoffs:
        message = f"an Opus ID is passed to `{handoff.callee}`, whose requests cannot be checked"
        site = handoff.model.expect(Const).model
        assert site
        related = (site.span("the model comes from here"),)
        fault = Fault(call_span(handoff.site), message, None, BY_HAND, related=related)
        yield from _holding(fault, [r for r in program.by_id.get(site, ()) if r.is_checked])
    yield from _unreadable_files(program)
    yield from _unreadable_versions(program)
    for trace in program.traces:
        if trace.gave_up:
            unit = trace.unit
            span = _row(unit.source, 1) if isinstance(unit.node, ast.Module) else call_span(unit)
            fault = Fault(span, "this code is too deep or too large to trace", fix=BY_HAND)
            yield from _holding(fault, [r for r in program.checked if r.trace is trace])


def _holding(fault: Fault, requests: list[Request]) -> list[Fault]:
    """A fault that stands by itself, and holds these requests if there are any."""
    return [fault._replace(request=request) for request in requests] or [fault]


def _unknown_parts(request: Request) -> Iterator[Fault]:
    library = request.library
    unknown = [
        *(("these fields", value) for value in request.unknown_fields()),
        *(
            ("`thinking`", v)
            for v in request.get("thinking")
            if not library.thinking_mode(request, v)
        ),
        *(
            ("`tool_choice`", value)
            for value in request.get("tool_choice")
            if library.is_forced(request, value) is None
        ),
    ]
    for what, value in unknown:
        span = entry_span(value.site, "its value is not known until the program runs")
        yield Fault(span, f"{what} cannot be traced, and could cause a 400", request, BY_HAND)


def _row(source: Source, row: int) -> Span:
    row = min(row, len(source.line_starts))
    start = source.line_starts[row - 1]
    return Span(source, start, start if source.is_secret else start + len(source.line(row)[:200]))


def _unreadable_versions(program: Program) -> Iterator[Fault]:
    """How thinking is rewritten depends on the library's version."""
    project = program.project
    has_pins = any("requirements" in name or name.endswith(".lock") for name in project.others)
    for request in program.checked if has_pins else ():
        if request.get("thinking") and not request.limit(request.library.package):
            for path, error in project.versions.unreadable.items():
                if request.site.source.path.is_relative_to(path.parent):
                    span = _row(project.plain_text(str(path)), error.row)
                    yield Fault(
                        span, f"this file cannot be read: {error}", request, "mend the file"
                    )


def _mentions_api(source: Source) -> bool:
    text = source.data.replace(b"\0", b"").lower()
    return any(word in text for word in (b"anthropic", b"claude", b"messages.create", b"litellm"))


def _unreadable_files(program: Program) -> Iterator[Fault]:
    project, fix = program.project, "mend the file, or exclude it"
    for path, error in list(project.unreadable.items()):
        source = project.source(path)
        traces = [trace for trace in program.traces if source in trace.needed]
        is_needed = traces and re.search(COULD_MATTER, source.data)
        if source.data and path in project.python and not (is_needed or _mentions_api(source)):
            continue
        modules = {t.unit.source for t in traces if isinstance(t.unit.node, ast.Module)}
        affected = [
            request
            for request in program.checked
            if request.trace in traces
            or {request.site.source, request.model.origin.source} & modules
        ]
        fault = Fault(_row(source, error.row), f"this file cannot be read: {error}", fix=fix)
        yield from _holding(fault, affected)
    for source in project.parsed:
        for span, cause in getattr(source, "broken_cells", ()):
            if _mentions_api(source):
                fault = Fault(span, f"this cell cannot be read: {cause}", fix=fix)
                yield from _holding(fault, [r for r in program.checked if r.site.source is source])


RULE = Rule(
    code="OPM208",
    name="unresolved-request",
    severity="warning",
    summary="A file, or a part of a request that could matter, cannot be read.",
    explanation="""\
## What it does

Reports what keeps a request from being checked:

- a model that cannot be traced, on a call that can only go to Claude;
- unknown `**fields`, `thinking` or `tool_choice` on an Opus request;
- an Opus ID passed to a library that has no adapter;
- a file that cannot be parsed, if it mentions the API or the tracer needs it;
- code beyond the tracer's limits.

An unknown `messages`, `system`, `tools`, limit or effort is not reported.

## Why

A clean report must mean that the code was checked.

## Fix

None. Make the value visible, pass `--assume-model`, or check the request yourself and add an
ignore comment, which releases the hold.
""",
    check=check,
    bad="""\
options = fetch_options()
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
    **options,
)
""",
    good="""\
options = {"stop_sequences": ["END"]}
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
    **options,
)
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    holds=True,
)
