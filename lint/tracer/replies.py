"""Follows a reply. An adapter describes it as a `Shape`; the program's uses of it are recorded.

A loop over content runs once for each kind of block, and a loop over a stream once for each kind
of event, so a check of `block.type` needs no special knowledge: it is simply true or false.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping as Table
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.lint.tracer.paths import ALWAYS, Guard
from opus_migrate.lint.tracer.records import Call, Use
from opus_migrate.lint.tracer.values import (
    Const,
    Item,
    Mapping,
    Method,
    Thing,
    Value,
    Values,
    descendants,
    parts_in,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

STOP_REASONS = (
    "tool_use", "end_turn", "max_tokens", "refusal", "pause_turn", "stop_sequence", "compaction",
    "model_context_window_exceeded",
)  # fmt: skip
# The pieces that a reader can get wrong, or that go back into a conversation.
WHOLE_ROLES = frozenset({
    "wrapper", "message", "stream", "text_stream", "content", "block", "event", "delta", "id",
    "signature", "mixed",
})  # fmt: skip
TO_PLAIN_DATA = frozenset({"model_dump", "to_dict", "dict", "json", "model_dump_json", "to_json"})
UNWRAPPERS = TO_PLAIN_DATA | {"parse", "read", "decode", "result", "model_copy", "copy", "get"}
UNWRAPPERS |= {"strip", "lstrip", "removeprefix"}  # Of a line in a raw stream.
OUTPUT = re.compile(
    r"print|echo|^write|^log|^info|^debug|^warning|markdown|display|show|render|send|emit|publish"
    r"|broadcast|notify|^say|speak|^reply|^put|callback|^on_|^_on_|^cb$|^status|^caption|^text$"
)


class Shape(NamedTuple):
    """One level of a reply. A string field is that constant."""

    role: str  # wrapper, message, content, stream, block, event, delta, or a leaf's own name
    fields: Table[str, Shape | str] = {}
    items: tuple[Shape, ...] = ()
    kind: str = ""  # Of a block, event or delta, whose fields are then all known.
    picked: Shape | None = None  # What a block taken by position looks like.
    plain: bool = False  # Dictionaries, not objects, from here down.


class Part(Thing):
    """A piece of one call's reply."""

    __slots__ = ("call", "parent", "plain", "shape", "taken")

    def __init__(
        self, call: Call, shape: Shape, parent: Part | None = None, taken: Use | None = None
    ) -> None:
        self.call, self.shape, self.parent = call, shape, parent
        self.plain: bool = shape.plain or bool(parent and parent.plain)
        # The loop or index that took the enclosing block or event out of its sequence.
        self.taken: Use | None = taken or (parent.taken if parent else None)

    @property
    def parts(self) -> tuple[Part, ...]:
        return (self,) if self.call.followed else ()

    @property
    def role(self) -> str:
        return self.shape.role

    @property
    def kind(self) -> str:
        """The kind of the block or delta that this is or belongs to."""
        return self.shape.kind or (self.parent.kind if self.parent else "")

    @property
    def by_position(self) -> bool:
        return self.taken is not None and self.taken.kind == "pick"

    @property
    def matters(self) -> bool:
        """Whether a rule can care where this goes."""
        tools = self.call.tool_kinds
        if self.role in ("name", "input"):
            return "computer" in tools
        return self.call.followed and (
            self.role in WHOLE_ROLES or (self.role == "text" and bool(tools))
        )

    def as_plain(self) -> Part:
        copy = Part(self.call, self.shape, self.parent, self.taken)
        copy.plain = True
        return copy


def record(t: Tracer, kind: str, value: Value, node: ast.AST, detail: str = "") -> Use:
    part = value.expect(Part)
    return _log(t, kind, part, value, node, detail)


def _log(t: Tracer, kind: str, part: Part, value: Value, node: ast.AST, detail: str = "") -> Use:
    use = Use(kind, part, t.site(node), t.path.guard, value, detail, next(t.clock), t.loops)
    part.call.uses.append(use)
    return use


def record_each(t: Tracer, kind: str, values: Values, node: ast.AST, detail: str = "") -> None:
    for value in values:
        if isinstance(value.thing, Part):
            record(t, kind, value, node, detail)


def note_stored(t: Tracer, holder: Thing, values: Values, node: ast.AST) -> None:
    """Note that a reply, or its content, is kept where other code can get at it."""
    outlives = getattr(holder, "born", 0) < t.trace.started
    for value in values:
        for part in parts_in([value], 3) if t.trace.follows_reply else ():
            if part.role in WHOLE_ROLES:
                _log(t, "keep", part, value, node, "outlives" if outlives else "")


def note_exit(t: Tracer, node: ast.stmt) -> None:
    """Note a `raise`, `break` or `return` that a thinking block is sure to run into."""
    if t.loops and (current := t.loops[-1].round):
        values, guard, frame = current
        if guard == t.path.guard and (frame is t.frame or isinstance(node, ast.Raise)):
            blocks = [
                value
                for value in descendants(values, 1)
                if getattr(value.thing, "role", "") == "block"
            ]
            record_each(t, "exit", [v for v in blocks if v.expect(Part).kind == "thinking"], node)


def leave_view(t: Tracer, values: Values, node: ast.AST, callee: str) -> None:
    """Note that these values go to code that is not followed, which may put them on a screen."""
    record_each(t, "escape", values, node, callee)
    for turn in (value for value in descendants(values, 1) if isinstance(value.thing, Mapping)):
        if turn.expect(Mapping).literal("role") == "assistant":
            record_each(t, "keep", turn.expect(Mapping).get("content"), node, callee)
    if OUTPUT.search(callee):
        for value in values:
            for part in parts_in([value]):
                _log(t, "show", part, value, node, callee)


def field(t: Tracer, value: Value, name: str, node: ast.AST, optional: bool = False) -> Values:
    """Read a field. The result is empty where this kind of block or event has none."""
    part = value.expect(Part)
    shape = part.shape.fields.get(name)
    if shape is None:
        if name == "__dict__":
            return plain([value])
        if isinstance(node, ast.Attribute) and (name in UNWRAPPERS or name in ("pop", "items")):
            return [t.value(Method(value, name), node)]
        if part.shape.kind and part.role in ("block", "delta", "event"):
            if not optional:
                record(t, "missing", value, node, name)
            return []
        record(t, "read", value, node, name)
        return t.unknown(node, [] if part.role in ("message", "wrapper") else [value])
    record(t, "read", value, node, name)
    if isinstance(shape, str):
        return [t.value(Const(shape), node)]
    if shape.role == "model":
        return t.hop(part.call.models, node)
    if shape.role == "stop_reason":
        outcomes = part.call.outcomes
        return [t.value(Const(why), node).under(outcomes[why]) for why in STOP_REASONS]
    return [t.value(Part(part.call, shape, part), node)]


def decoded(t: Tracer, value: Value, node: ast.AST) -> Values:
    """What parsing an HTTP body as JSON gives."""
    part = value.expect(Part)
    return field(t, value, "json", node) if "json" in part.shape.fields else []


def has_field(t: Tracer, value: Value, name: str, node: ast.AST) -> bool | None:
    part = value.expect(Part)
    if part.role in ("block", "delta", "event") and part.shape.kind:
        return name in part.shape.fields
    record(t, "compare", value, node, name)
    return None


def is_instance(t: Tracer, value: Value, class_name: str, node: ast.AST) -> bool | None:
    part = value.expect(Part)
    name = re.sub(r"^(Beta|Raw|Parsed)+|(Block|Event)$", "", class_name).lower()
    record(t, "compare", value, node, name)
    if part.role == "content":
        return name in ("list", "sequence")
    if part.role not in ("block", "delta", "event"):
        return None
    if name in ("dict", "mapping", "str", "list", "basemodel"):
        return name in (("dict", "mapping") if part.plain else ("basemodel",))
    kind = str(part.shape.fields.get("type", "")).replace("_", "")
    return name == kind if part.shape.kind else None


def items(t: Tracer, value: Value, node: ast.AST) -> list[Item]:
    part = value.expect(Part)
    call, taken = part.call, record(t, "iterate", value, node)
    if not part.shape.items:
        return [Item(t.unknown(node, [value]), t.maybe())]
    shapes = [
        shape
        for shape in part.shape.items
        if shape.kind not in ("tool_use", "computer") or shape.kind in call.tool_kinds
    ]
    return [
        Item([t.value(Part(call, shape, part, taken), node)], _presence(t, call, shape))
        for shape in shapes
    ]


def _presence(t: Tracer, call: Call, shape: Shape) -> Guard:
    if shape.role != "block":
        return t.maybe()
    if shape.kind in ("tool_use", "computer"):
        return call.outcomes["tool_use"] | (t.maybe() if len(call.tool_kinds) > 1 else ALWAYS)
    return call.outcomes.setdefault(shape.kind, t.maybe())


def element(t: Tracer, value: Value, index: object, node: ast.AST) -> Values:
    """Take one item. Counting from the end is safe, because thinking comes first."""
    part = value.expect(Part)
    if part.shape.picked and isinstance(index, int) and index >= 0:
        taken = record(t, "pick", value, node, str(index))
        return [t.value(Part(part.call, part.shape.picked, part, taken), node)]
    found = [item.values[0] for item in items(t, value, node)]
    if index == -1:
        found = [v for v in found if getattr(v.thing, "kind", "") != "thinking"]
    return t.choice(found)


def call_method(t: Tracer, method: Method, given: list[Values], node: ast.AST) -> Values:
    value, name = method.receiver, method.name
    part = value.expect(Part)
    key = given[0][0].literal if given and given[0] else None
    if name == "get" and isinstance(key, str):
        default = given[1] if len(given) > 1 else [t.value(Const(None), node)]
        return field(t, value, key, node, optional=True) or default
    if name == "pop":
        if isinstance(key, str):
            return field(t, value, key, node, optional=True) or t.unknown(node)
        return element(t, value, -1 if key is None else key, node)
    if name == "items" and part.shape.kind:
        pairs = (
            [Item(t.constant(key, node)), Item(field(t, value, key, node))]
            for key in part.shape.fields
        )
        return t.sequence([Item(t.sequence(pair, node)) for pair in pairs], node)
    if name == "items":
        record(t, "spread", value, node)
        return t.unknown(node, [value])
    return [value.holding(part.as_plain()) if name in TO_PLAIN_DATA else value]


def plain(values: Values) -> Values:
    return [v.holding(v.thing.as_plain()) for v in values if isinstance(v.thing, Part)]
