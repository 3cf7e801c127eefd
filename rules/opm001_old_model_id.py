"""Older Opus IDs: those that reach a request, and those that cannot be traced."""

import ast
import re
from collections.abc import Iterator

from opus_migrate.lint.files.read import is_env_file
from opus_migrate.lint.files.source import Source, Span
from opus_migrate.lint.models import DOCS, MODELS, OPUS_ID, parse_id
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.units import is_test
from opus_migrate.rules.changes import SwapModel
from opus_migrate.rules.rule import Fault, Rule

DEPLOYMENT_FILE = re.compile(r".*\.(ya?ml|toml|json|ini|cfg|sh|tf|tfvars)|(Docker|Make|Proc)file.*")
UNTRACED = "this older Opus ID could not be traced to a request"
CATALOGUE_SIZE = 8  # A file with more IDs than this lists models; it does not choose one.


def check(program: Program) -> Iterator[Fault]:
    target = program.target
    for site, requests in program.by_id.items():
        for request in requests:
            if request.status == "old" and request.model_id:
                new = request.model_id.moved_to(target, request.library.dotted_ids)
                message = f"{request.model_id.model.title} is older than {target.title}"
                fault = Fault(
                    site.span(), message, request, f"change it to {new}", SwapModel(site=site)
                )
                obstacle = _obstacle(request)
                yield fault._replace(fix=obstacle, change=None) if obstacle else fault
        if requests[0].status == "pinned" and not program.is_pinned(site):
            message = "this older Opus is one of several versions on offer, so it stays as it is"
            yield Fault(
                site.span(), message, fix="remove it when it is not needed", severity="note"
            )
    for span in _untraced(program):
        yield Fault(span, UNTRACED, fix="change it yourself if it chooses a model", severity="note")


def _obstacle(request: Request) -> str | None:
    assert request.id_site
    if request.platform == "foundry":
        return "on Foundry this is a deployment's name: create the new deployment, then change it"
    if request.lacks_profile and request.model_id and request.model_id.model is MODELS[0]:
        return "Bedrock serves later models only through a profile: add its prefix, such as `us.`"
    if not isinstance(request.id_site.node, ast.Constant | ast.JoinedStr) or not OPUS_ID.search(
        request.id_site.code
    ):
        return "this ID is put together from pieces: change it yourself"
    return None


def _untraced(program: Program) -> Iterator[Span]:
    project = program.project
    known = [site.span() for site in program.by_id]
    known += [g.operand.origin.span() for t in program.traces for g in t.gates if g.operand]
    known += [handoff.model.origin.span() for handoff in program.lost_handoffs]
    taken: dict[object, list[Span]] = {}
    for span in known:
        taken.setdefault(span.source.path, []).append(span)
    for source in _mentioning_opus(program):
        found = list(OPUS_ID.finditer(source.text))
        for match in found if len(found) <= CATALOGUE_SIZE else ():
            model_id, (start, end) = parse_id(match[0]), match.span()
            is_traced = any(s.start <= start < s.end for s in taken.get(source.path, ()))
            is_old = model_id and model_id.is_before(project.target)
            if is_old and not is_traced and _is_a_setting(source, start, end):
                yield Span(source, start, end)


def _mentioning_opus(program: Program) -> Iterator[Source]:
    project = program.project
    parsed = {str(source.path): source for source in project.parsed}
    names = [
        name for name in project.others if DEPLOYMENT_FILE.fullmatch(name) or is_env_file(name)
    ]
    for path in (
        *sorted(project.naming_opus),
        *(path for name in names for path in project.others[name]),
    ):
        if path not in project.given or is_test(path, project.options.root):
            continue
        if path in parsed:
            yield parsed[path]
        elif path not in project.python and 0 < project.read(path).count(b"opus") < 50:
            yield project.plain_text(path)


def _is_a_setting(source: Source, start: int, end: int) -> bool:
    """Neither a comment nor, in Python, prose, a table's key or a comparison."""
    line = source.line_at(start)
    before = source.text[source.line_starts[line - 1] : start]
    if "#" in before:
        return False
    if not source.is_python:
        return True
    is_whole = re.search(r"""["'][\w.:/]*$""", before) and source.text[end : end + 1] in "\"'"
    is_tested = re.search(r"""([=!]=|\bin|with\()\s*["'][\w.:/]*$""", before)
    is_key = re.compile(r"""["']\s*(:|in\b)""").match(source.text, end)
    return bool(is_whole and not is_tested and not is_key)


RULE = Rule(
    code="OPM001",
    name="old-model-id",
    severity="warning",
    summary="An older Opus ID reaches a request.",
    explanation="""\
## What it does

Reports each ID of an Opus before the target that reaches a request, where the ID is written. An
old ID that cannot be traced to a request, as in a compose file, a workflow or a Dockerfile, is
listed as a note and is never changed.

## Why

The ID is the migration. `fix` changes it last, and only when nothing that breaks is left in its
group.

## Fix

Writes the platform's own spelling of the target. A Bedrock prefix stays; a date or version suffix
goes. A Foundry deployment name is held, because code cannot show that the new deployment exists. So
is Claude 3 Opus on Bedrock with no prefix, because later models need an inference profile.

Where one list offers several Opus models, only the latest moves, and the others get a note. In a
data file that offers three or more under their own names, none moves. The same goes for versions
that the code compares with each other. A label beside an ID is never changed.

Ignoring this rule on an ID pins its requests to their model, and no other rule then checks them.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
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
    source=DOCS + "models/opus-5-5/overview",
    holds=True,
)
