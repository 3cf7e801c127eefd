"""Prompts that tell the model how to think."""

import re
from collections.abc import Iterator
from functools import cache

from opus_migrate.lint.files.source import Source, Span
from opus_migrate.lint.models import DOCS
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Opaque, Value, descendants
from opus_migrate.rules.changes import DeleteText
from opus_migrate.rules.rule import Fault, Rule

PHRASES = {
    "it thinks anyway, and this only delays the reply": (
        r"\b(?:ultrathink|think (?:very |really )?"
        r"(?:hard(?:er)?|carefully|deeply|step[- ]by[- ]step))"
    ),
    "it cannot stop thinking: lower the effort instead": (
        r"\b(?:do not|don't|never) (?:think|reason)(?=[.,;!]| before| first| out| or )"
        r"|without thinking"
    ),
    "asking for its reasoning can draw a refusal": (
        r"<(?:thinking|thought|reasoning|scratchpad)>"
        r"|\b(?:show|write out|write down) your (?:full |entire )?"
        r"(?:reasoning|thinking|chain of thought)"
    ),
}  # fmt: skip
ANY_PHRASE = "|".join(f"({pattern})" for pattern in PHRASES.values())


def check(program: Program) -> Iterator[Fault]:
    seen = set()
    for request in program.checked:
        for value in _texts(request):
            source = value.origin.source
            for match in _phrases(value.literal):
                near = source.text.find(match[0], *source.bounds(value.origin.node))
                start = near if near >= 0 else source.text.find(match[0])
                if start >= 0 and (value.origin, match.lastindex) not in seen:
                    seen.add((value.origin, match.lastindex))
                    yield _fault(source, start, match, request)
    for path in program.project.others.get("CLAUDE.md", ()):
        source = program.project.plain_text(path)
        for match in _phrases(source.text):
            yield _fault(source, match.start(), match, None)


@cache
def _phrases(text: str) -> list[re.Match[str]]:
    """Many requests share a prompt, and most prompts have none of the phrases' key words."""
    has_word = any(word in text.lower() for word in ("think", "reason", "thought", "scratchpad"))
    return list(re.finditer(ANY_PHRASE, text, re.IGNORECASE)) if has_word else []


def _texts(request: Request) -> Iterator[Value]:
    pending, seen = request.get("system") + request.get("messages"), set()
    while pending:
        values, pending = descendants(pending, 4), []
        for value in values:
            if value.thing not in seen:
                seen.add(value.thing)
                if isinstance(value.literal, str):
                    yield value
                elif isinstance(value.thing, Opaque) and value.thing.type_name == "str":
                    pending += value.thing.inputs


def _fault(source: Source, start: int, match: re.Match[str], request: Request | None) -> Fault:
    span = Span(source, start, start + len(match[0]), list(PHRASES)[(match.lastindex or 1) - 1])
    # Only a sentence that says nothing else is safe to take out.
    sentence = re.compile(r"""[\w ,'-]{0,40}[.!] ?""").match(source.text, span.end)
    opening = re.search(
        r"""(?:^|[.!"'\n]|\\n) ?((?:Please |Let's |Always )?)$""",
        source.text[max(start - 12, 0) : start],
    )
    change = None
    if sentence and opening and "<" not in match[0]:
        first = start - len(opening[1])
        # At the end of the text, the space before the sentence goes with it.
        first -= source.text[first - 1] == " " and not sentence[0].endswith(" ")
        change = DeleteText(span=Span(source, first, sentence.end()))
    fix = "take it out" + (" (--unsafe-fixes does)" if change else "")
    return Fault(span, "this prompt tells the model how to think", request, fix, change)


RULE = Rule(
    code="OPM305",
    name="thinking-prompt",
    severity="note",
    summary="A prompt tells the model to think hard, not to think, or to write out its reasoning.",
    explanation="""\
## What it does

Reports such phrases in the text that reaches an Opus request, and in `CLAUDE.md`.

## Why

Effort controls thinking now. "Think carefully" only delays the reply, a ban on thinking cannot be
obeyed, and a request to write out reasoning can draw a billed `reasoning_extraction` refusal.

## Fix

With `--unsafe-fixes`, removes a sentence that says nothing else. To read the reasoning, set
`display: "summarized"`.
""",
    check=check,
    bad="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    system="You are a tutor. Think step by step.",
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    good="""\
reply = client.messages.create(
    model="claude-opus-5-5",
    max_tokens=16000,
    system="You are a tutor.",
    messages=[{"role": "user", "content": "Hi"}],
)
""",
    source=DOCS + "build-with-claude/prompt-engineering/prompting-claude-opus-5-5",
)
