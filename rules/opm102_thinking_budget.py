"""Thinking with a token budget."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS, effort_for_budget
from opus_migrate.lint.program import Program
from opus_migrate.rules.changes import ReplaceThinking
from opus_migrate.rules.faults import rejected
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for value in request.get("thinking"):
            if request.library.thinking_mode(request, value) == "budget":
                budgets = (budget.literal for budget in request.child(value, "budget_tokens"))
                effort = effort_for_budget(next((b for b in budgets if isinstance(b, int)), None))
                fix = "use adaptive thinking"
                fix += "" if request.efforts(value) else f' with effort "{effort}"'
                change = ReplaceThinking(value=value, effort=effort, keep_adaptive=True)
                yield rejected(request, value, "thinking takes no budget", fix, change)


RULE = Rule(
    code="OPM102",
    name="thinking-budget",
    severity="error",
    summary="Thinking is given a token budget.",
    explanation="""\
## What it does

Reports `thinking.type: "enabled"` and `budget_tokens`.

## Why

From Opus 4.7 on, the model decides how long to think, and effort guides it. A budget is a 400.

## Fix

Uses adaptive thinking and, unless one is set, an effort from this table. The API documents no
conversion, so the table is this project's own. It stops at `high`, because `xhigh` and `max`
should be chosen only for a measured gain.

| `budget_tokens` | Effort |
|---|---|
| under 4,096 | `low` |
| 4,096 to 16,383, or unknown | `medium` |
| 16,384 or more | `high` |
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-4-6",
    max_tokens=16000,
    thinking={"type": "enabled", "budget_tokens": 8000},
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    thinking={"type": "adaptive"},
    output_config={"effort": "medium"},
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    api_error=(
        '"thinking.type.enabled" is not supported for this model. Use '
        '"thinking.type.adaptive" and "output_config.effort" to control thinking '
        "behavior."
    ),
)
