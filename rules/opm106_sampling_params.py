"""Sampling settings."""

from collections.abc import Iterator

from opus_migrate.lint.libraries.library import SAMPLING
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.rules.changes import DropField
from opus_migrate.rules.faults import rejected
from opus_migrate.rules.rule import Fault, Rule

DEFAULTS = {"temperature": 1, "top_p": 0.99}


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for field in SAMPLING:
            for value in request.get(field):
                if value.literal != DEFAULTS.get(field) or _is_second(request, field):
                    label = f"`{field}` cannot be set"
                    yield rejected(request, value, label, "remove it", DropField(value=value))


def _is_second(request: Request, field: str) -> bool:
    """One default is let through, but not both."""
    return field == "top_p" and any(value.literal == 1 for value in request.get("temperature"))


RULE = Rule(
    code="OPM106",
    name="sampling-params",
    severity="error",
    summary="`temperature`, `top_p` or `top_k` is set.",
    explanation="""\
## What it does

Reports any `top_k`, a `temperature` other than 1, and a `top_p` other than 0.99. A value that
cannot be traced is reported too.

## Why

From Opus 4.7 on these are a 400. From version 1.0 the Python SDK does not take them at all.

## Fix

Removes the setting, and the parameters and attributes that only carried it. Steer variety and
consistency through the prompt.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-4-6",
    max_tokens=16000,
    temperature=0.2,
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    api_error=("`temperature` is deprecated for this model."),
)
