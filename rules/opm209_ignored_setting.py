"""Claude Code and Agent SDK settings that no longer do anything."""

from collections.abc import Iterator

from opus_migrate.lint.program import Program
from opus_migrate.rules.faults import at_value
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for setting in request.library.ignored_settings(request):
            message = f"{request.judged_as.title} ignores `{setting.name}`"
            sets_effort = setting.effort and not request.efforts()
            fix = f'replace it with effort "{setting.effort}"' if sets_effort else "remove it"
            yield at_value(request, setting.value, message, "this has no effect", fix, setting)


RULE = Rule(
    code="OPM209",
    name="ignored-setting",
    severity="warning",
    summary="A Claude Code or Agent SDK setting is ignored by the target.",
    explanation="""\
## What it does

Reports `alwaysThinkingEnabled: false`, `MAX_THINKING_TOKENS`, `CLAUDE_CODE_DISABLE_THINKING`,
`CLAUDE_CODE_DISABLE_ADAPTIVE_THINKING`, and the Agent SDK's `max_thinking_tokens` and disabled or
budgeted `thinking`, where the same settings choose Opus.

## Why

There is no error. The model thinks anyway, at its default effort.

## Fix

Replaces the setting with an effort level: `low` for off, and for a budget the level in the table
under `thinking-budget`.
""",
    check=check,
    bad="""\
{
  "model": "claude-opus-5",
  "alwaysThinkingEnabled": false
}
""",
    good="""\
{
  "model": "claude-opus-5-5",
  "effortLevel": "low"
}
""",
    source="https://code.claude.com/docs/en/model-config",
    example_path=".claude/settings.json",
)
