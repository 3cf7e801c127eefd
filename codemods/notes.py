"""What `fix` says about its own changes: new behaviour, and what source code cannot show."""

import ast
import os
import re
from collections.abc import Iterator

from opus_migrate.codemods.version_names import relabelled
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.models import OPUS_ID
from opus_migrate.lint.project import Project
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.units import is_test
from opus_migrate.lint.tracer.values import Opaque
from opus_migrate.rules import changes
from opus_migrate.rules.analysis import Analysis, Group
from opus_migrate.rules.rule import Finding

BY_CHANGE: dict[type, str] = {
    changes.ReplaceThinking: (
        "Requests that had thinking off or budgeted now think at a set effort. "
        "Thinking is billed as output."
    ),
    changes.RaiseLimit: (
        "Limits were raised to leave room for thinking. "
        "If one was there to keep answers short, ask for that in the prompt."
    ),
    changes.DropField: "Sampling settings were removed, so answers vary as they do by default.",
    changes.AskForTool: "With `auto` the model may skip a tool call that used to be forced.",
    changes.UseToolset: (
        "In the computer toolset `key` takes `repeat`, click modifiers come in `text`, "
        "and an oversized screenshot is refused."
    ),
    changes.DropPrefill: "An opening that was prefilled is now only asked for.",
    changes.ReplayThinking: "Thinking blocks are now sent back, and count as input.",
}
DROPPED = (
    "With `drop_block`, each edit to the history discards the reasoning after it "
    "and breaks the prompt cache from there."
)
TINY_LIMIT, MAX_LISTED = 16, 5
FLOORS = {changes.ReplaceThinking: "0.77.0", changes.UseToolset: "0.124.0"}


def notes_on(
    before: Analysis, after: Project, migrated: tuple[Group, ...], fixed: tuple[Finding, ...]
) -> list[str]:
    faults = [fault for finding in fixed for fault in finding.faults]
    found = [BY_CHANGE[type(f.change)] for f in faults if type(f.change) in BY_CHANGE]
    found += [DROPPED for f in faults if getattr(f.change, "key", "") == "block_binding"]
    for fault in faults:
        floor, request = FLOORS.get(type(fault.change)), fault.request
        if floor and request and request.library.package == "anthropic":
            limit = request.limit("anthropic")
            if limit and limit.allows(floor) and limit.floor_below(floor):
                found.append(
                    f"Raise the floor of `anthropic` to {floor} in {limit.span.source.path.name}."
                )
    for group in migrated:
        if len(titles := sorted({old.model.title for old in group.ids.values()})) > 1:
            found.append(f"{' and '.join(titles)} shared a call, and are now the same model.")
        for site in group.ids:
            found += (
                note for request in before.program.by_id[site] for note in _on_request(request)
            )
    return [*dict.fromkeys(found), *_on_places(before, after, fixed), *_on_tests(before, migrated)]


def _on_places(before: Analysis, after: Project, fixed: tuple[Finding, ...]) -> Iterator[str]:
    """What a person should look at, with where it is."""

    def listed(spans: list[Span]) -> str:
        root = before.program.project.options.root
        places = dict.fromkeys(
            f"{os.path.relpath(s.source.path, root)}:{s.location.row}" for s in spans
        )
        return _some(list(places))

    changes_made = [(finding, finding.faults[0].change) for finding in fixed]
    left = [
        f.span for f in before.findings if f.rule.name == "old-model-id" and f.severity == "note"
    ]
    left += [site.span() for site in before.program.handed_off_ids]
    tiny = [
        finding.span
        for finding, change in changes_made
        if isinstance(change, changes.RaiseLimit)
        and change.value
        and change.value.literal <= TINY_LIMIT
    ]
    unused = [
        hop.site.span()
        for _, change in changes_made
        if isinstance(change, changes.DropField)
        for hop in change.value.trail()
        if (isinstance(hop.node, ast.arg) or not hop.via) and _survives(hop.site, after)
    ]
    swaps = [change.site for _, change in changes_made if isinstance(change, changes.SwapModel)]
    mislabelled = [site.span() for site in swaps if _has_old_label(site, after)]
    if left:
        yield f"Older Opus IDs that were not changed remain at {listed(left)}."
    if open_ends := [f.span for f in before.findings if f.rule.name == "prefill" and not f.holds]:
        yield f"The assistant's turn at {listed(open_ends)} must never be a request's last."
    if tiny:
        yield f"The limit at {listed(tiny)} cut the answer to a word: check what reads it."
    if unused:
        yield f"The sampling setting at {listed(unused)} no longer reaches Opus."
    if mislabelled:
        yield f"A name or label still gives the old version at {listed(mislabelled)}."


def _survives(site: Site, after: Project) -> bool:
    line = site.source.line(site.source.line_at(site.start))
    return after.source(str(site.source.path)).text.count(line) >= site.source.text.count(line)


def _has_old_label(model_id: Site, after: Project) -> bool:
    source, row = model_id.source, model_id.parent
    beside = source.line(source.line_at(model_id.start))
    beside += "\n" + source.code(row) if isinstance(row, ast.Dict | ast.Tuple) else ""
    labels = re.findall(r"[\w .-]+", OPUS_ID.sub("\n", beside[:500]))
    text = after.source(str(source.path)).text
    return any(relabelled(x, after.target) != x and x.strip() in text for x in labels)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return ", ".join(names[:MAX_LISTED]) + more


def _on_request(request: Request) -> Iterator[str]:
    yield from request.library.caveats(request)
    for value in request.call.models:
        if isinstance(value.thing, Opaque) and value.thing.path.startswith("?env "):
            variable = value.thing.path.removeprefix("?env ").partition(".")[0]
            yield f"The environment variable {variable} can override the model ID: change it too."
    if request.lacks_profile:
        yield "On bedrock-runtime the ID needs an inference profile's prefix, such as `us.`."
    prefix = request.model_id and request.model_id.bedrock_prefix
    if prefix and prefix not in (*request.judged_as.bedrock_prefixes, "x"):
        title = request.judged_as.title
        yield f"The Bedrock prefix `{prefix}.` is unconfirmed for {title}: check that it exists."


def _on_tests(before: Analysis, migrated: tuple[Group, ...]) -> list[str]:
    project = before.program.project
    old = {found.text.encode() for group in migrated for found in group.ids.values()}
    words = [quote + text + quote for text in old for quote in (b'"', b"'")]
    words += [b'"tool_choice"', b'"disabled"', b"budget_tokens"] if migrated else []
    tests = [
        os.path.relpath(path, project.options.root)
        for path, data in project.python.items()
        if is_test(path, project.options.root) and any(word in data for word in words)
    ]
    return [f"These tests may still assert the old values: {_some(tests)}."] if tests else []
