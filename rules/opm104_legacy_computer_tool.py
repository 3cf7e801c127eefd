"""The computer tool from before the toolset."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request, Tool
from opus_migrate.lint.tracer.records import Use
from opus_migrate.lint.tracer.replies import OUTPUT
from opus_migrate.lint.tracer.values import Mapping, Value, parts_in
from opus_migrate.rules.changes import UseToolset
from opus_migrate.rules.faults import entry_span, rejected
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    by_tool: dict[object, list[tuple[Request, Tool]]] = defaultdict(list)
    for request in program.checked:
        kept = request.judged_as.bedrock_computer_tool if "bedrock" in request.platform else None
        for tool in request.tools:
            if tool.kind.startswith("computer_2") and tool.kind != kept:
                by_tool[tool.value.origin].append((request, tool))
    for users in by_tool.values():
        requests = [request for request, _ in users]
        uses = tuple(use for request in requests for use in request.call.uses)
        results = tuple(_results(program, requests))
        is_cut = any(use.kind == "cut" and use.part.kind == "computer" for use in uses)
        obstacle = _obstacle(requests, uses)
        for request, tool in users:
            change = UseToolset(
                tool=tool.value,
                uses=uses,
                results=results,
                one_at_a_time=is_cut or not any(map(_answers_each, results)),
            )
            fix = obstacle or "use the toolset, and dispatch and answer its calls by member"
            label = f"{tool.kind} is not supported"
            fault = rejected(request, tool.value, label, fix, None if obstacle else change)
            entries = (kind.site for kind in request.child(tool.value, "type"))
            own = (entry_span(e, label) for e in entries if e.parent is tool.value.origin.node)
            yield fault._replace(span=next(own, fault.span))


def _results(program: Program, requests: list[Request]) -> Iterator[Value]:
    """The tool results that can answer a computer call."""
    for conversation in program.conversations:
        if (request := conversation.request) in requests:
            for result in conversation.results:
                parts = parts_in(request.child(result, "tool_use_id"))
                if len(request.tools) == 1 or any(part.kind != "tool_use" for part in parts):
                    yield result


def _answers_each(result: Value) -> bool:
    """Whether a result is made in a loop that runs through all of a reply's calls."""
    assert isinstance(result.thing, Mapping)
    ids = {part.call for part in parts_in(result.thing.get("tool_use_id"))}
    return any(
        any(part.call in ids for part in parts_in(loop.items))
        and not any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop.site.node))
        for loop in result.thing.loops
    )


def _obstacle(requests: list[Request], uses: tuple[Use, ...]) -> str | None:
    for request in requests:
        if "bedrock" in request.platform and request.judged_as.bedrock_computer_tool:
            return f"on Bedrock, move to {request.judged_as.bedrock_computer_tool} and its header"
        if request.call.is_draft or request.call.operation == "tool_runner":
            return "move the tool's handler to the toolset yourself: a library calls it"
    lost = any(
        use.kind == "escape" and use.part.role in ("block", "content", "message")
        and use.part.kind in ("", "computer") and not OUTPUT.search(use.detail)
        and use.detail not in ("str", "dumps", "dump", "repr")
        for use in uses
    )  # fmt: skip
    sent = any(request.call.operation != "count_tokens" for request in requests)
    if lost or (sent and not any(use.part.role == "input" for use in uses)):
        return "move the tool's handler to the toolset yourself: it could not be found"
    return None


RULE = Rule(
    code="OPM104",
    name="legacy-computer-tool",
    severity="error",
    summary="The old computer tool is declared.",
    explanation="""\
## What it does

Reports `computer_20241022`, `computer_20250124` and `computer_20251124`. Bedrock keeps the last
for Opus 5.5.

## Why

Opus 5.5 takes only `computer_toolset_20260801`. Its calls look different too: the action is the
call's `name`, several can come in one turn, and each result must name the toolset.

## Fix

Changes the entry, the headers, the dispatch and the results together. Zoom stays off unless it
was on. A loop that answers one call a turn gets `disable_parallel_tool_use`. Another model that
shares the tool keeps the old one. If the code that handles the calls cannot be found, the group is
held.

Check three things yourself: `key` now takes `repeat`, click modifiers arrive in `text`, and an
oversized screenshot is refused instead of scaled.
""",
    check=check,
    bad="""\
SCREEN = {
    "type": "computer_20251124",
    "name": "computer",
    "display_width_px": 1280,
    "display_height_px": 800,
}
reply = client.beta.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
    betas=["computer-use-2025-11-24"],
    tools=[SCREEN],
    messages=[{"role": "user", "content": "Hi"}],
)
for block in reply.content:
    if block.type == "tool_use" and block.name == "computer":
        perform(block.input["action"], block.input.get("coordinate"))
""",
    good="""\
SCREEN = {"type": "computer_toolset_20260801", "configs": {"zoom": {"enabled": False}}}
reply = client.beta.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    tools=[SCREEN],
    messages=[{"role": "user", "content": "Hi"}],
)
for block in reply.content:
    if block.type == "tool_use" and block.toolset_name == "computer":
        perform(block.name, block.input.get("coordinate"))
""",
    source=DOCS + "agents-and-tools/tool-use/computer-use-tool",
    api_error=("'claude-opus-5-5' does not support tool types: computer_20251124."),
)
