"""What is known about each Opus model, and how its ID is spelled on each platform."""

import re
from typing import NamedTuple

DOCS = "https://platform.claude.com/docs/en/"


class Prices(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_write_5m: float
    cache_write_1h: float
    cache_read: float


class Model(NamedTuple):
    id: str
    title: str
    prices: Prices
    source: str
    context: int = 200_000
    max_output: int = 128_000
    default_effort: str | None = "high"
    is_target: bool = False
    bedrock_computer_tool: str | None = None  # An old computer tool that Bedrock still accepts.
    bedrock_prefixes: tuple[str, ...] = ()  # Inference profiles known to exist.
    conditions: tuple[str, ...] = ()  # What a move to it needs that source code cannot show.


_PRICING = DOCS + "about-claude/pricing"
_EARLY, _LATER = Prices(15, 75, 18.75, 30, 1.5), Prices(5, 25, 6.25, 10, 0.5)
_CURRENT = Prices(4, 20, 5, 8, 0.2)

# Oldest first: a model's place in this table is what makes it older or newer than the target.
MODELS = (
    Model("claude-3-opus", "Claude 3 Opus", _EARLY, _PRICING, 200_000, 4096, None),
    Model("claude-opus-4", "Opus 4", _EARLY, _PRICING, 200_000, 32_000, None),
    Model("claude-opus-4-1", "Opus 4.1", _EARLY, _PRICING, 200_000, 32_000, None),
    Model("claude-opus-4-5", "Opus 4.5", _LATER, _PRICING, 200_000, 64_000),
    Model("claude-opus-4-6", "Opus 4.6", _LATER, _PRICING, 1_000_000),
    Model("claude-opus-4-7", "Opus 4.7", _LATER, _PRICING, 1_000_000),
    Model("claude-opus-4-8", "Opus 4.8", _LATER, _PRICING, 1_000_000),
    Model("claude-opus-5", "Opus 5", _LATER, _PRICING, 1_000_000),
    Model(
        "claude-opus-5-5",
        "Opus 5.5",
        _CURRENT,
        DOCS + "models/opus-5-5/migration-guide",
        context=1_000_000,
        default_effort="medium",
        is_target=True,
        bedrock_computer_tool="computer_20251124",
        bedrock_prefixes=("global", "us", "jp", "au"),
    ),
    Model(
        "claude-opus-5-6",
        "Opus 5.6",
        _CURRENT,
        DOCS + "models/opus-5-6/migration-guide",
        context=1_000_000,
        default_effort="medium",
        is_target=True,
        bedrock_prefixes=("global",),
        conditions=(
            "Opus 5.6 needs 30-day data retention, unless your organization is eligible for zero "
            "retention. Without it every request fails.",
            "On Opus 5.6 a strict tool or structured output can stop with "
            "`schema_enforcement_failed`: check the stop reason before you use the reply.",
        ),
    ),
)
BY_ID = {model.id: model for model in MODELS}
TARGETS = tuple(model.id for model in MODELS if model.is_target)
ROLLBACK = "claude-opus-5"  # Every rewritten request also works on this model.

OPUS_ID = re.compile(
    r"claude-(?:3-opus|opus-(?P<major>\d)(?:(?P<dot>[-.])(?P<minor>\d)(?!\d))?"
    r"|(?P<flipped>4(?:\.\d)?)-opus)"
    r"(?:[-@]\d{8}|-latest|@latest|@default)?(?:-v\d(?::\d)?)?(?:\[1m\])?(?![\w]|[-.]\d)"
)
_WHOLE_ID = re.compile(rf"(?P<prefix>(?:[\w.:/@-]*[.:/])?){OPUS_ID.pattern}(?P<tail>-fast|:\w+)?")


class ModelId(NamedTuple):
    """An Opus ID as someone wrote it."""

    text: str
    model: Model
    prefix: str  # Such as "us.anthropic." or "openrouter/anthropic/".
    tail: str
    dotted: bool

    @property
    def on_bedrock(self) -> bool:
        return self.prefix.endswith("anthropic.")

    @property
    def bedrock_prefix(self) -> str | None:
        match = re.search(r"([\w-]+)\.anthropic\.$", self.prefix)
        return match[1] if match else None

    def is_before(self, target: Model) -> bool:
        return MODELS.index(self.model) < MODELS.index(target)

    def moved_to(self, target: Model, dotted: bool = False) -> str:
        """The same platform's spelling of another model. Dates and versions do not carry over."""
        name = target.id
        if dotted or self.dotted or self.prefix.startswith("openrouter"):
            name = re.sub(r"(\d)-(\d)$", r"\1.\2", name)
        return self.prefix + name + self.tail


def parse_id(text: object) -> ModelId | None:
    """Read a string that is exactly one Opus ID. A model too new for the table is not one."""
    if not isinstance(text, str) or "opus" not in text or not (match := _WHOLE_ID.fullmatch(text)):
        return None
    version = match["flipped"] or "-".join(filter(None, (match["major"], match["minor"])))
    name = f"claude-opus-{version}".replace(".", "-").removesuffix("-0")
    model = BY_ID.get(name if version else "claude-3-opus")
    dotted = match["dot"] == "."
    return ModelId(text, model, match["prefix"], match["tail"] or "", dotted) if model else None


def effort_for_budget(budget: int | None) -> str:
    """Our own table, as the API documents none. It stops at `high`, above which costs jump."""
    if budget is None:
        return "medium"
    return "low" if budget < 4096 else "medium" if budget < 16_384 else "high"
