"""Effort that is left to the default, or carried over at a high level."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for site, requests in program.by_id.items():
        for request in requests:
            if request.is_checked and (message := _advice(request)):
                yield Fault(site.span(), message, request, "set an effort, starting from `medium`")


def _advice(request: Request) -> str | None:
    library, model = request.library, request.judged_as
    if "effort" not in library.routes or request.call.operation == "count_tokens":
        return None
    efforts = [effort.literal for effort in request.efforts()]
    high = next((level for level in efforts if level in ("high", "xhigh", "max")), None)
    if high and request.status == "old":
        return f"at effort `{high}`, {model.title} thinks more than before, and so costs more"
    modes = {library.thinking_mode(request, value) for value in request.get("thinking")}
    if efforts or modes - {"adaptive"} or any(library.ignored_settings(request)):
        return None
    return f"no effort is set, so {model.title} runs at `{model.default_effort}`, not `high`"


RULE = Rule(
    code="OPM301",
    name="implicit-effort",
    severity="note",
    summary="No effort is set, or an old high level is carried over.",
    explanation="""\
## What it does

Reports, once for each model ID, requests that set no effort, and requests on an older model that
set `high` or above.

## Why

The default falls from `high` to `medium`, which is reported to match Opus 5 at `high`. The same
level thinks more than it did, so pinning `high` does not keep cost or latency as they were.

## Fix

None. Set the effort yourself: start at `medium`, and go higher only for a gain that you have
measured.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    output_config={"effort": "medium"},
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    source=DOCS + "build-with-claude/effort",
)
