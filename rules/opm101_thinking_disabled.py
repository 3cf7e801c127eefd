"""Thinking that is turned off."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.rules.changes import ReplaceThinking
from opus_migrate.rules.faults import rejected
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for value in request.get("thinking"):
            if request.library.thinking_mode(request, value) == "disabled":
                sets_effort = "effort" in request.library.routes and not request.efforts(value)
                fix = 'remove it and set effort to "low"' if sets_effort else "remove it"
                change = ReplaceThinking(value=value, effort="low", keep_adaptive=False)
                yield rejected(request, value, "thinking cannot be turned off", fix, change)


RULE = Rule(
    code="OPM101",
    name="thinking-disabled",
    severity="error",
    summary="Thinking is turned off.",
    explanation="""\
## What it does

Reports a request that turns thinking off, in any library's spelling.

## Why

Opus 5.5 always thinks, and answers such a request with a 400.

## Fix

Removes the setting and sets effort to `low`, unless an effort is set already. Removing it alone
would give `medium`. Thinking also takes room and comes first in the reply, so `small-max-tokens`
and `first-block-text` often come with this rule.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
    thinking={"type": "disabled"},
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    output_config={"effort": "low"},
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    api_error=(
        '"thinking.type.disabled" is not supported for this model. Use '
        '"thinking.type.adaptive" and "output_config.effort" to control thinking '
        "behavior."
    ),
)
