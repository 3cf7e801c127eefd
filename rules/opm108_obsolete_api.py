"""Tool versions, fields and headers that are no longer accepted."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.tracer.values import Mapping
from opus_migrate.rules.changes import DropBeta, MoveFormat, RenewTool
from opus_migrate.rules.faults import rejected
from opus_migrate.rules.rule import Fault, Rule

EDITOR = ("text_editor_20250728", "str_replace_based_edit_tool")
SUCCESSORS = {
    "text_editor_20241022": EDITOR,
    "text_editor_20250124": EDITOR,
    "text_editor_20250429": EDITOR,
    "bash_20241022": ("bash_20250124", "bash"),
    "code_execution_20250522": ("code_execution_20260521", "code_execution"),
}
CLASHES_WITH_TOOLSETS = "fine-grained-tool-streaming-2025-05-14"


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for tool in request.tools:
            if successor := SUCCESSORS.get(tool.kind):
                label = f"{tool.kind} is not supported"
                change = RenewTool(tool=tool.value, kind=successor[0], name=successor[1])
                yield rejected(request, tool.value, label, f"use {successor[0]}", change)
        if any("_toolset_" in tool.kind for tool in request.tools):
            for beta in request.betas:
                if CLASHES_WITH_TOOLSETS in beta.literal:
                    label = "this beta cannot be used with a toolset"
                    yield rejected(
                        request, beta, label, "remove it", DropBeta(name=CLASHES_WITH_TOOLSETS)
                    )
        for value in request.get("output_format"):
            if type(value.thing) is Mapping:
                fix = "move it to `output_config.format`"
                yield rejected(
                    request, value, "`output_format` has moved", fix, MoveFormat(value=value)
                )


RULE = Rule(
    code="OPM108",
    name="obsolete-api",
    severity="error",
    summary="An old tool version, field or beta header is sent.",
    explanation="""\
## What it does

Reports old versions of the text editor, bash and code execution tools, a raw `output_format`, and
`fine-grained-tool-streaming-2025-05-14` beside a toolset. `output_format=SomeType` on `parse` and
`stream` is still right.

## Why

Each is a 400.

## Fix

Uses the current version or field, or removes the header. The text editor has a new name, which is
also changed where the code compares against it, and no `undo_edit` command.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
    tools=[{"type": "text_editor_20250124", "name": "str_replace_editor"}],
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    tools=[{"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"}],
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    api_error=("'claude-opus-5-5' does not support tool types: text_editor_20250124."),
)
