"""Tool calls that are forced, openly or by a library."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.rules.changes import AskForTool
from opus_migrate.rules.faults import call_span, rejected
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for choice in request.get("tool_choice"):
            if request.library.is_forced(request, choice):
                fix = 'use "auto", ask for the call in the system prompt, and fail if none comes'
                yield rejected(
                    request, choice, "a tool cannot be forced", fix, AskForTool(choice=choice)
                )
        yield from _forced_by_library(request)


def _forced_by_library(request: Request) -> Iterator[Fault]:
    force = request.library.hidden_force(request)
    if not force:
        return
    package, version = force.package or request.library.package, force.fixed_in
    if version and request.requires(package, version):
        return
    culprit = f"{package} before {version}" if version else package
    message = f"{culprit} forces a tool here, which {request.judged_as.title} rejects with a 400"
    fault = Fault(call_span(force.site), message, request, force.advice, force.respelling)
    yield (
        fault._replace(severity="warning")
        if version and request.allows(package, version)
        else fault
    )


RULE = Rule(
    code="OPM103",
    name="forced-tool-choice",
    severity="error",
    summary="A tool call is forced.",
    explanation="""\
## What it does

Reports `tool_choice` of type `any` or `tool`, and the helpers that send one for you, such as
LangChain's `with_structured_output`. Where only older releases of a library do so and no version
is pinned, it is a warning.

## Why

Opus 5.5 answers a forced tool with a 400. `auto` alone is no substitute: the model may then
answer in text.

## Fix

Makes four changes together:

- `tool_choice` becomes `auto`. `disable_parallel_tool_use` carries over.
- A constant sentence that asks for the call is added to the system prompt.
- The tool becomes `strict` where its whole schema and the platform allow that. Objects that list
  their properties are closed. A free-form map, a bound, a computed schema, a schema that another
  model uses and Bedrock each rule it out.
- A reply that ends its turn with no call raises, unless the code already does so.
""",
    check=check,
    bad="""\
SAVE = {
    "name": "save",
    "input_schema": {
        "type": "object",
        "properties": {"city": {"type": "string"}},
    },
}
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
    tools=[SAVE],
    tool_choice={"type": "tool", "name": "save"},
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
SAVE = {
    "name": "save",
    "input_schema": {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "additionalProperties": False,
    },
    "strict": True,
}
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    tools=[SAVE],
    tool_choice={"type": "auto"},
    system="Always respond by calling the save tool.",
    messages=[{"role": "user", "content": "Hi"}],
)
if reply.stop_reason == "end_turn":
    raise RuntimeError("Claude answered without calling the save tool")
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    api_error=('tool_choice: type "tool" and "any" are not supported for this model.'),
)
