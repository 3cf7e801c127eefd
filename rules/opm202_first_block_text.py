"""Readers that take a reply's first block, or every block, for text."""

import ast
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.records import Use
from opus_migrate.rules.changes import (
    PickByType,
    ReplaceIndexTest,
    SkipOtherDeltas,
    UseTextProperty,
)
from opus_migrate.rules.rule import Fault, Rule

KINDS = {
    "text": "text", "citations": "text", "parsed_output": "text", "thinking": "thinking",
    "reasoningContent": "thinking", "input": "tool_use", "name": "tool_use", "id": "tool_use",
    "toolUse": "tool_use", "tool_use": "tool_use", "tooluse": "tool_use",
}  # fmt: skip
NAMES_THINKING = r"""thinking["']|\.thinking|ThinkingBlock|reasoningContent"""
HAS_FIELD = r"\bthinking ?:"
TEXT_OR_STRING = "{0} if isinstance({0}, str) else str({0})"
FIX = "pick the block by its type"


def check(program: Program) -> Iterator[Fault]:
    # A helper may serve several requests, and a guard reads the same block as its body.
    wanted: dict[Hashable, set[str]] = defaultdict(set)
    for request in program.checked:
        for use in request.uses("read", "compare"):
            taken = use.part.taken
            if taken and use.part.by_position and use.part.role in ("block", "type"):
                wanted[_place(taken)].update([KINDS[use.detail]] if use.detail in KINDS else [])
    kinds = {place: found.pop() for place, found in wanted.items() if len(found) == 1}
    for request in program.checked:
        message = f"a reply from {request.judged_as.title} can start with thinking blocks"
        picks = request.uses("pick")
        for pick in picks:
            kind = kinds.get(_place(pick), "")
            peers = {int(p.detail) for p in picks if kinds.get(_place(p), "") == kind}
            change = PickByType(
                taken=pick, kind=kind, position=sorted(peers).index(int(pick.detail))
            )
            span = pick.site.span("this block is taken by position")
            yield Fault(span, message, request, FIX, change)
        yield from _unexpected_blocks(request, message)
        for site in dict.fromkeys(_first_slot_reads(request)):
            span = site.span("thinking takes the first index")
            yield Fault(span, message, request, "keep only the text blocks, and join them")
        uses = request.uses("read", "missing")
        for use in uses:
            if use.kind == "missing" and use.part.kind == "thinking" and not _is_caught(use):
                yield from _missing_field(request, use, message)
            elif use.detail == "content" and _is_taken_for_text(use, request):
                span = use.site.span("with thinking, this is a list and not a string")
                yield Fault(span, message, request, "use `.text`", UseTextProperty(read=use))


def _place(pick: Use) -> Hashable:
    """The same for every read of one position in one reply. A script may reuse the reply's name."""
    content = pick.value.site
    last_set = max(
        (store.start for store in content.stores() if store.start < content.start), default=0
    )
    return content.scope, content.code, pick.detail, last_set


def _unexpected_blocks(request: Request, message: str) -> Iterator[Fault]:
    """Code with no thought of thinking, which stops at such a block or takes it for the answer."""
    for use in request.uses("exit", "escape", "compare", "spread"):
        part, site = use.part, use.site
        if use.kind == "spread":
            if (
                part.role == "message"
                and "validate" in site.code
                and not re.search(HAS_FIELD, site.source.text)
            ):
                span = site.span("this model has no place for them")
                yield Fault(
                    span, message, request, "let the model accept thinking blocks, and skip them"
                )
        elif part.role == "index" and use.detail == "0":
            span = site.span("thinking takes the first index")
            yield Fault(span, message, request, "test the delta's type", ReplaceIndexTest(test=use))
        elif part.role == "block" and part.kind == "thinking" and part.taken:
            if use.kind != "exit" and (use.kind, use.detail) != ("escape", "str"):
                continue
            loop = part.taken.site.at(part.taken.site.statement)
            code = loop.code + (site.at(site.scope).code if site.scope is not loop.scope else "")
            if (
                part.taken.part.role == "content"
                and "text" in code
                and not re.search(NAMES_THINKING, code)
            ):
                what = "stops here" if use.kind == "exit" else "ends up in the text"
                yield Fault(
                    site.span(f"a thinking block {what}"),
                    message,
                    request,
                    FIX,
                    PickByType(taken=part.taken, kind=""),
                )


def _first_slot_reads(request: Request) -> Iterator[Site]:
    """Each `parts[0]`, where a stream is collected in `parts[event.index]`."""
    yield from (use.site for use in request.uses("slot"))
    # The tracer does not see a reader that is never called, or a list that is indexed.
    for use in request.uses("read"):
        is_index = use.detail == "index" and use.part.role == "event"
        if is_index and isinstance(store := use.site.parent, ast.Subscript):
            wanted = f"{ast.unparse(store.value)}[0]"
            scope = use.site.scope if isinstance(store.value, ast.Name) else use.site.source.tree
            reads = use.site.at(scope).find(ast.Subscript) if wanted in use.site.source.text else ()
            yield from (r for r in reads if not r.is_store and ast.unparse(r.node) == wanted)


def _missing_field(request: Request, use: Use, message: str) -> Iterator[Fault]:
    part = use.part
    if part.role == "block" and part.taken and part.taken.part.role == "content":
        span = use.site.span(f"a thinking block has no `{use.detail}`")
        kind = "text" if use.detail == "text" and not request.call.tool_kinds else ""
        yield Fault(span, message, request, FIX, PickByType(taken=part.taken, kind=kind))
    elif part.role != "event" and use.detail in ("text", "partial_json", "name", "id"):
        span = use.site.span(f"for thinking there is no `{use.detail}`")
        yield Fault(span, message, request, "check its type first", SkipOtherDeltas(read=use))


def _is_caught(use: Use) -> bool:
    """Whether a `try` inside the loop skips the blocks that lack the field."""
    for node in use.site.source.ancestors(use.site.node):
        if isinstance(node, ast.For | ast.AsyncFor):
            break
        handlers = [handler.type for handler in getattr(node, "handlers", ())]
        if any(
            not kind or re.search("Attribute|Key|Exception", ast.unparse(kind)) for kind in handlers
        ):
            return True
    return False


def _is_beside_its_twin(read: Site) -> bool:
    """The second and third `x` in `x if isinstance(x, str) else str(x)`: one finding is enough."""
    choice = next(islice(read.source.ancestors(read.node), 1, None), None)
    code = ast.unparse(read.node)
    return isinstance(choice, ast.IfExp) and ast.unparse(choice) == TEXT_OR_STRING.format(code)


def _is_taken_for_text(use: Use, request: Request) -> bool:
    """Whether LangChain's `content` is used with no sign that it may be a list."""
    content = use.part.shape.fields.get("content")
    if use.kind != "read" or getattr(content, "role", "") != "mixed":
        return False
    later = [u for u in request.uses("compare", "iterate", "keep") if u.part.parent is use.part]
    # A test of its type is no guard if the list is then turned into a string.
    escapes = (u for u in request.uses("escape") if u.part.role == "mixed" and u.detail == "str")
    is_printed = any(
        u.site.statement is use.site.statement or u.part.parent is use.part for u in escapes
    )
    if any(u.kind == "iterate" or (u.detail in ("str", "list") and not is_printed) for u in later):
        return False
    holder = next(use.site.source.ancestors(use.site.node))
    if is_printed and _is_beside_its_twin(use.site):
        return False
    holder = use.site.source.parents[holder] if isinstance(holder, ast.keyword) else holder
    return not (isinstance(holder, ast.Call) and ast.unparse(holder.func).endswith("AIMessage"))


RULE = Rule(
    code="OPM202",
    name="first-block-text",
    severity="warning",
    summary="A block is picked by position, or is assumed to be text.",
    explanation="""\
## What it does

Follows each reply to its readers, and reports `content[0]` and any other index from the front, a
loop that reads `.text` from every block, a stream that reads it from every delta, and LangChain's
`content` used as a string.

## Why

A reply can start with none, one or several thinking blocks, so `content[1]` is no safer than
`content[0]`. The read then raises or, behind a guard, silently loses the answer.

## Fix

Filters the blocks by type first. A reply with no text still raises `IndexError`, so existing
handlers go on working, and a check for an empty reply looks at the filtered list.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
print(reply.content[0].text)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    messages=[{"role": "user", "content": "Hi"}],
)
print([b.text for b in reply.content if b.type == "text"][0])
""",
    source=DOCS + "models/opus-5-5/migration-guide",
    holds=True,
)
