"""Pinned libraries that are too old for the target."""

from collections.abc import Iterator

from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.rules.rule import Fault, Rule


def check(program: Program) -> Iterator[Fault]:
    for request in program.checked:
        for package, version, reason in request.library.requirements(request):
            limit = request.limit(package)
            if limit and not limit.allows(version):
                message = f"{package} {limit.text} cannot serve {request.judged_as.title}: {reason}"
                yield Fault(
                    limit.span, message, request, f"upgrade to {package} {version} or later"
                )


RULE = Rule(
    code="OPM207",
    name="old-dependency",
    severity="warning",
    summary="A pinned library cannot serve the target or the rewrite.",
    explanation="""\
## What it does

Reads uv, Poetry, PDM and Pipenv lock files, requirements files and `pyproject.toml`, and reports
a lock, an exact pin or an upper bound that keeps a library below the first release that works. A
low floor is not reported.

## Why

Some releases refuse an unknown model name, cannot stream thinking, or lack a field that the new
request needs.

## Fix

None: upgrade the library, then run `fix` again. Where another spelling works on the pinned
release, such as `extra_body` for effort before `anthropic` 0.77, `fix` uses that and this rule
stays quiet.
""",
    check=check,
    bad="""\
# requirements.txt pins llama-index-llms-anthropic==0.11.10
from llama_index.llms.anthropic import Anthropic

llm = Anthropic(model="claude-opus-5-5", max_tokens=16000)
""",
    good="""\
# requirements.txt has llama-index-llms-anthropic>=0.12.1
from llama_index.llms.anthropic import Anthropic

llm = Anthropic(model="claude-opus-5-5", max_tokens=16000)
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    holds=True,
)
