"""Comparisons and lookups that give another result for the new ID."""

import ast
from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.records import Gate
from opus_migrate.lint.tracer.values import Const, Value
from opus_migrate.rules.changes import ExtendGate
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    gates = [gate for trace in program.traces for gate in trace.gates]
    # A chain of tests that names the target somewhere has been written with it in mind.
    aware = {_decision(gate) for gate in gates if gate.new}
    for gate in gates:
        subject = gate.subject.expect(Const)
        requests = [request for request in _requests(program, gate.subject) if request.is_checked]
        if not gate.operand or gate.new or not requests or _decision(gate) in aware:
            continue
        both_move = any(request.status == "old" for request in _requests(program, gate.operand))
        if both_move and gate.kind != "renamed row":
            continue
        request, title = requests[0], requests[0].judged_as.title
        is_table = gate.kind.endswith("row")
        message = (
            f"this lookup has no row for {title}" if is_table else f"this test fails for {title}"
        )
        fix = (
            f"add a row with {title}'s own figures" if is_table else "add the new ID beside the old"
        )
        span = gate.site.span(f"it matches {subject.value} only" if gate.old else "")
        related = (gate.operand.origin.span("the old model is named here"),)
        yield Fault(span, message, request, fix, ExtendGate(gate=gate), related)


def _requests(program: Program, value: Value) -> list[Request]:
    site = value.expect(Const).model
    return program.by_id.get(site, []) if site else []


def _decision(gate: Gate) -> object:
    """The whole `if` chain, `match` or expression that a test is part of, and the ID tested."""
    node: ast.AST = gate.site.statement
    for parent in gate.site.source.ancestors(node):
        if not (isinstance(parent, ast.If) and parent.orelse == [node]):
            break
        node = parent
    body = getattr(gate.site.source.parents.get(node), "body", [])
    if isinstance(node, ast.If) and node in body and isinstance(node.body[-1], ast.Return):
        node = gate.site.source.parents[node]  # Tests that each return are one chain.
    return node, getattr(gate.subject.thing, "model", None)


RULE = Rule(
    code="OPM206",
    name="stale-model-gate",
    severity="warning",
    summary="A comparison or table lookup on the ID gives another result for the target.",
    explanation="""\
## What it does

Evaluates each test and lookup that the ID reaches, once for the old ID and once for the target,
and reports those that match only the old one. The request itself is judged on the branch that the
target takes.

## Why

A price table raises `KeyError`, or a check such as `model.startswith("claude-opus-4-7")` turns an
old setting back on.

## Fix

Adds the target beside the old ID. A table gets a new row in which each of the old model's prices
and limits is replaced by the target's. If the row has a figure that is not recognised, the group
is held: a renamed or copied row would be wrong without a sign.
""",
    check=check,
    bad="""\
MODEL = "claude-opus-5"
PRICES = {"claude-opus-5": (5, 25), "claude-haiku-4-5": (1, 5)}
reply = client.messages.create(
    model=MODEL,
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
print(reply.usage.output_tokens * PRICES[MODEL][1] / 1e6)
""",
    good="""\
MODEL = "claude-opus-5-5"
PRICES = {
    "claude-opus-5": (5, 25),
    "claude-opus-5-5": (4, 20),
    "claude-haiku-4-5": (1, 5),
}
reply = client.messages.create(
    model=MODEL,
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
print(reply.usage.output_tokens * PRICES[MODEL][1] / 1e6)
""",
    source=DOCS + "about-claude/pricing",
    holds=True,
)
