"""The history that a request sends: whose thinking it replays, and what changed since then."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.paths import compatible
from opus_migrate.lint.tracer.records import Call, Use
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    Container,
    Item,
    Mapping,
    Mutation,
    Opaque,
    Seq,
    Value,
    Values,
    descendants,
    parts_in,
)

TURN_DEPTH = 6


class Replay(NamedTuple):
    """An assistant turn that an earlier reply went into."""

    turn: Value
    history: Seq
    call: Call
    has_thinking: bool
    has_tool_call: bool
    taken: Use | None  # The first loop over the reply's blocks that the turn was made in.


class Rewrite(NamedTuple):
    """A change to what came before a thinking block that is replayed."""

    kind: str  # window, delete, bounded, insert, edit, withdrawn, system, tools or no tools
    site: Site
    earlier: Call


def _parts(value: Value) -> Iterator[Part]:
    for inner in descendants([value], TURN_DEPTH):
        if isinstance(inner.thing, Part):
            yield inner.thing
        elif isinstance(inner.thing, Opaque) and inner.thing.type_name != "str":
            yield from (part for part in inner.thing.parts if part.role in ("block", "content"))


def _marks_cache(values: tuple[Value, ...]) -> bool:
    inner = descendants(values, 3)
    return any("cache_control" in getattr(value.thing, "entries", ()) for value in inner)


class Conversation:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.histories = [v.thing for v in request.get("messages") if isinstance(v.thing, Seq)]

    def items(self, history: Seq) -> list[Item]:
        context = self.request.context
        return [item for item in history.items if item.values and compatible(item.when, context)]

    @cached_property
    def replays(self) -> list[Replay]:
        found = []
        for history in self.histories:
            for turn in (value for item in self.items(history) for value in item.values):
                is_reply = isinstance(turn.thing, Part)
                if not is_reply and self.request.library.role(self.request, turn) != "assistant":
                    continue
                parts = list(_parts(turn))
                for call in dict.fromkeys(part.call for part in parts if part.call.followed):
                    own = [part for part in parts if part.call is call]
                    whole = any(part.role in ("message", "content", "mixed") for part in own)
                    thinks = whole or any(
                        part.role == "signature"
                        or (part.role == "block" and part.kind == "thinking")
                        for part in own
                    )
                    calls = any(
                        part.kind in ("tool_use", "computer") or part.role == "id" for part in own
                    )
                    loops = (part.taken for part in own if part.taken)
                    taken = min(loops, key=lambda use: use.time, default=None)
                    found.append(Replay(turn, history, call, thinks, whole or calls, taken))
        return found

    @cached_property
    def results(self) -> Values:
        """The tool results in the history."""
        turns = [value for h in self.histories for item in self.items(h) for value in item.values]
        return [
            value
            for value in descendants(turns, 2)
            if isinstance(table := value.thing, Mapping)
            and (
                table.literal("type") == "tool_result"
                or table.literal("role") == "tool"
                or "toolResult" in table.entries
            )
        ]

    @cached_property
    def previous(self) -> Call | None:
        """The latest request whose reply is in the history."""
        return max((r.call for r in self.replays), key=lambda call: call.time, default=None)

    @property
    def continued(self) -> Call | None:
        """The previous request, if this one answers its tool calls."""
        answered = {part.call for result in self.results for part in parts_in([result], 3)}
        return self.previous if self.previous in answered else None

    def last_turns(self) -> Iterator[tuple[Value, Item, Seq]]:
        """What the history can end with."""
        for history in self.histories:
            for item in reversed(self.items(history)):
                yield from ((value, item, history) for value in item.values)
                if item.when <= self.request.context | history.guard:
                    break

    def rewrites(self) -> Iterator[Rewrite]:
        now = self.request.call
        if window := self._stored_window():
            yield Rewrite("window", window, now)
        bound = {(r.history, r.call): None for r in self.replays if r.has_thinking}
        for history, earlier in bound:
            if earlier.library.sends_thinking and compatible(earlier.guard, now.guard):
                yield from self._changed_settings(earlier)
                yield from self._gaps(history, earlier)
                yield from self._cuts(history, earlier) or self._edits(history, earlier)

    def _stored_window(self) -> Site | None:
        """A window on a history that is kept out of view, if this reply is stored there whole."""
        request = self.request
        uses = request.uses("keep")
        saved = [u for u in uses if u.part.role == "content" and u.detail not in ("print", "str")]
        level = (
            [*request.get("messages"), *request.elements(request.get("messages"))] if saved else []
        )
        for _ in range(3):
            unknown = [value for value in level if isinstance(value.thing, Opaque)]
            for value in unknown:
                if value.expect(Opaque).path == "?window":
                    return (
                        value.origin if isinstance(value.origin.node, ast.Subscript) else value.site
                    )
            level = [inner for value in unknown for inner in value.expect(Opaque).inputs]
        return None

    def filters_empty_thinking(self, replay: Replay) -> Site | None:
        """The test of a thinking block's text that decides whether the block is replayed."""
        tests = [u for u in replay.call.uses if u.kind == "test" and u.part.role == "thinking"]
        for item in self._blocks(replay) if tests else ():
            blocks = {p if p.role == "block" else p.parent for p in parts_in(item.values)}
            for test in tests:  # A test's literal is numbered right after its use is recorded.
                if test.part.parent in blocks and test.time + 1 in item.when:
                    return test.site
        return None

    def lone_thinking(self, replay: Replay) -> Value | None:
        """One thinking block that is listed in a turn, though a reply may have several."""
        for content in self.request.child(replay.turn, "content"):
            listed = getattr(content.origin.node, "elts", ())
            for value in self.request.elements([content]):
                if value.node in listed and any(p.kind == "thinking" for p in parts_in([value], 1)):
                    return value
        return None

    def _blocks(self, replay: Replay) -> Iterator[Item]:
        for content in self.request.child(replay.turn, "content"):
            yield from content.thing.items if isinstance(content.thing, Seq) else ()

    def _gaps(self, history: Seq, earlier: Call) -> Iterator[Rewrite]:
        """Thinking may go from the oldest turns or the newest, but not from those between."""
        for change in _changes(
            [v for v in history.values if isinstance(v.thing, Mapping)], earlier
        ):
            loops = change.site.source.ancestors(change.site.node)
            for loop in (node for node in loops if isinstance(node, ast.For)):
                bounds = getattr(loop.iter, "slice", None)
                if isinstance(bounds, ast.Slice) and bounds.lower and bounds.upper:
                    yield Rewrite("edit", change.site, earlier)

    def _changed_settings(self, earlier: Call) -> Iterator[Rewrite]:
        request = self.request
        for field in ("system", "tools"):
            if request.call.fingerprints[field] == earlier.fingerprints[field]:
                continue
            values = request.get(field)
            containers = [v.thing for v in descendants(values, 3) if isinstance(v.thing, Container)]
            sent = _originals(earlier)
            containers = [container for container in containers if container.original in sent]
            changes = [m for c in containers for m in c.mutations if m.time > earlier.time]
            sites = [change.site for change in changes if change.key != "cache_control"]
            site = next(iter(sites), values[0].site if values else request.site)
            yield Rewrite("no tools" if field == "tools" and not values else field, site, earlier)

    def _cuts(self, history: Seq, earlier: Call) -> list[Rewrite]:
        in_place = history.original in _originals(earlier)
        return [
            Rewrite({"filter": "window", "replace": "edit"}.get(m.kind, m.kind), m.site, earlier)
            for m in history.mutations
            if m.time > earlier.time
            and m.kind not in ("append", "pop")
            and (m.kind != "insert" or in_place)
            and not _marks_cache(m.written)
        ]

    def _edits(self, history: Seq, earlier: Call) -> list[Rewrite]:
        """The earlier request's turns that this history does not hold as they were."""
        prints = set(self.request.call.turn_prints[history])
        turns = {
            value.thing.original: value
            for item in history.items
            for value in item.values
            if isinstance(value.thing, Container)
        }
        options = []
        for sent, sent_prints in earlier.turn_prints.items():
            found = []
            for item, before in zip(sent.items, sent_prints, strict=True):
                tables = [v for v in item.values if isinstance(v.thing, Mapping)]
                if (
                    before in prints
                    or not tables
                    or not compatible(item.when, self.request.context)
                ):
                    continue
                kept = [turns[key] for v in tables if (key := v.expect(Mapping).original) in turns]
                if changes := _changes(kept, earlier):
                    found.append(Rewrite("edit", changes[-1].site, earlier))
                elif not kept or len(tables) > 1:
                    found.append(self._missing(history, tables[-1], earlier))
                elif replaced := self._replacement(history, kept[0]):
                    found.append(Rewrite("edit", replaced.origin, earlier))
            options.append(found)
        return min(options, key=len, default=[])

    def _missing(self, history: Seq, turn: Value, earlier: Call) -> Rewrite:
        if isinstance(history.site.node, ast.Subscript):
            return Rewrite("window", history.site, earlier)
        is_copy = any(
            isinstance(value.thing, Mapping) and value.thing.site == turn.expect(Mapping).site
            for value in history.values
        )
        is_last = any(sent.values[-1:] == [turn] for sent in earlier.turn_prints)
        return Rewrite("withdrawn" if is_last or not is_copy else "edit", turn.origin, earlier)

    def _replacement(self, history: Seq, turn: Value) -> Value | None:
        """Another version of a turn that can now be sent in its place."""
        item = next(item for item in history.items if turn in item.values)
        others = (value for value in item.values if value.thing is not turn.thing)
        return next((v for v in others if not _marks_cache((v,))), None)


def _originals(call: Call) -> set[Container]:
    values = descendants([Value(call.arguments, *call.site)], 2)
    return {value.thing.original for value in values if isinstance(value.thing, Container)}


def _changes(turns: Values, earlier: Call) -> list[Mutation]:
    containers = (v.thing for v in descendants(turns, TURN_DEPTH) if isinstance(v.thing, Container))
    found = [m for c in containers for m in c.mutations if m.time > earlier.time]
    return [m for m in found if m.key != "cache_control" and not _marks_cache(m.written)]
