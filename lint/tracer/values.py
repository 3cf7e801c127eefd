"""What an expression can be, and where that was written."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from opus_migrate.lint.files.source import Site, Source
from opus_migrate.lint.tracer.paths import ALWAYS, Branch, Guard, both

if TYPE_CHECKING:
    from opus_migrate.lint.libraries.library import Library
    from opus_migrate.lint.tracer.records import Call, Frame, Loop
    from opus_migrate.lint.tracer.replies import Part

MAX_ALTERNATIVES = 32
SENTINELS = ("NOT_GIVEN", "omit", "not_given", "NotGiven()", "Omit()", "object()")
MAX_WAYS = 4  # Of the ways in which one model ID arrives, so many are kept apart.
STEPS_FOR_A_FIELD = 3000  # How long the tracer may work on one value of a request.


class Thing:
    """A run-time object, as far as it is known."""

    __slots__ = ()


Kind = TypeVar("Kind", bound=Thing)
ABSENT = Thing()  # Of a key that is not set on some path.


class Value:
    """A thing at one expression. `via` leads back, hop by hop, to where it was written."""

    __slots__ = ("node", "source", "thing", "via", "when")

    def __init__(
        self,
        thing: Thing,
        source: Source,
        node: ast.AST,
        via: Value | None = None,
        when: Guard = ALWAYS,
    ) -> None:
        self.thing, self.source, self.node, self.via, self.when = thing, source, node, via, when

    def under(self, guard: Guard) -> Value:
        if guard <= self.when:
            return self
        return Value(self.thing, self.source, self.node, self.via, both(self.when, guard))

    def expect(self, kind: type[Kind]) -> Kind:
        assert isinstance(self.thing, kind)
        return self.thing

    def holding(self, thing: Thing) -> Value:
        return Value(thing, self.source, self.node, self.via, self.when)

    @property
    def site(self) -> Site:
        return Site(self.source, self.node)

    def trail(self) -> Iterator[Value]:
        value: Value | None = self
        while value:
            yield value
            value = value.via

    @property
    def origin(self) -> Site:
        *_, first = self.trail()
        return first.site

    @property
    def literal(self) -> Any:
        """The constant's Python value, or ABSENT."""
        return self.thing.value if isinstance(self.thing, Const) else ABSENT


Values = list[Value]  # Alternatives.


class Const(Thing):
    """A constant. One made from an Opus ID also knows what it becomes when that ID is replaced."""

    __slots__ = ("model", "moved", "value")

    def __init__(self, value: Any, moved: Any = None, model: Site | None = None) -> None:
        self.value, self.model = value, model
        self.moved = moved if model else value


class Opaque(Thing):
    """Something unknown, with how it was reached: `anthropic.Anthropic().messages`, or `?.get`."""

    __slots__ = (
        "args", "base", "fingerprint", "inputs", "is_model", "is_open", "is_override", "members",
        "parts", "path", "serial", "type_name",
    )  # fmt: skip

    def __init__(self, path: str = "?", inputs: Iterable[Value] = (), type_name: str = "") -> None:
        self.path, self.inputs, self.type_name = path, tuple(inputs), type_name
        self.base: Opaque | None = None
        self.args: Args | None = None
        self.members: dict[Hashable, Values] | None = None
        self.serial = 0  # Set where it differs from one evaluation to the next.
        self.fingerprint: int | None = None
        self.is_open = False  # It comes from a parameter whose callers are not in view.
        self.is_model = False  # It is a parameter whose default names a model.
        self.parts = parts_in(self.inputs)
        unknown = [value.thing for value in self.inputs if isinstance(value.thing, Opaque)]
        # It stands beside a known default, as what an environment or a caller might set.
        self.is_override = False
        if unknown:
            self.is_open = any(thing.is_open for thing in unknown)
            self.is_override = any(thing.is_override for thing in unknown)

    def chain(self) -> Iterator[Opaque]:
        link: Opaque | None = self
        while link:
            yield link
            link = link.base

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class Mutation(NamedTuple):
    time: int
    site: Site
    kind: str
    written: tuple[Value, ...] = ()
    key: Hashable = None


class Container(Thing):
    __slots__ = ("born", "guard", "mutations", "original", "site")
    births = count()

    def __init__(self, site: Site, guard: Guard) -> None:
        self.site, self.guard, self.born = site, guard, next(self.births)
        self.mutations: list[Mutation] = []
        self.original: Container = self  # What a snapshot was taken of.


class Mapping(Container):
    __slots__ = ("entries", "keys", "loops", "unknown", "unknown_keys")

    def __init__(self, site: Site, guard: Guard = ALWAYS, loops: tuple[Loop, ...] = ()) -> None:
        super().__init__(site, guard)
        self.loops = loops
        self.entries: dict[Hashable, Values] = {}
        self.keys: dict[Hashable, Value] = {}
        self.unknown: Values = []  # Spreads, and what is stored under `unknown_keys`.
        self.unknown_keys: Values = []

    def get(self, key: Hashable) -> Values:
        return [value for value in self.entries.get(key, ()) if value.thing is not ABSENT]

    def literal(self, key: Hashable) -> Any:
        values = self.get(key)
        return values[0].literal if values else None


class Item(NamedTuple):
    values: Values
    when: Guard = ALWAYS  # When it is in the sequence at all.


class Seq(Container):
    """A list, tuple, set or generator. Its mutations pass to the sequences made from it."""

    __slots__ = ("bounded", "is_shuffled", "items", "ordered")

    def __init__(self, site: Site, guard: Guard, items: list[Item], ordered: bool = True) -> None:
        super().__init__(site, guard)
        self.items, self.ordered = items, ordered
        self.bounded = False  # A deque with a maximum length.
        self.is_shuffled = False  # Any item can come first.

    @property
    def values(self) -> Values:
        return [value for item in self.items for value in item.values]


FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Function(Thing):
    __slots__ = ("closure", "is_bare", "node", "owner", "receiver")

    def __init__(
        self,
        node: FunctionNode,
        closure: Frame,
        owner: Class | None = None,
        receiver: Value | None = None,
    ) -> None:
        self.node, self.closure, self.owner, self.receiver = node, closure, owner, receiver
        self.is_bare = False  # This is what its decorators were given.

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "<lambda>")


class Class(Thing):
    __slots__ = ("frame", "lineage", "node", "outside_bases")

    def __init__(self, node: ast.ClassDef, frame: Frame) -> None:
        self.node, self.frame = node, frame
        self.lineage: list[Class] | None = None  # Worked out on first use.
        self.outside_bases: list[str] = []


class Instance(Mapping):
    __slots__ = ("called", "cls")

    def __init__(self, cls: Class, site: Site, guard: Guard) -> None:
        super().__init__(site, guard)
        self.cls = cls
        self.called: set[ast.AST] = set()


class Module(Thing):
    __slots__ = ("location",)

    def __init__(self, location: str) -> None:
        self.location = location  # The path, without ".py" or "/__init__.py".


class Lazy(Thing):
    """An import or call that is worked out only if something that matters needs it."""

    __slots__ = ("branch", "compute", "frame", "inputs", "is_call", "is_running", "name", "result")

    def __init__(
        self, compute: Callable[[], Values], frame: Frame, path: Branch, inputs: Values
    ) -> None:
        self.compute, self.frame, self.branch, self.inputs = compute, frame, path, inputs
        self.is_call = any(getattr(value.thing, "is_call", False) for value in inputs)
        self.is_running = False
        self.name = ""  # What an import is called in its own module.
        self.result: Values | None = None


class Args:
    __slots__ = ("keywords", "positional", "starred")

    def __init__(self, positional: list[Values], keywords: Mapping, starred: bool = False) -> None:
        self.positional, self.keywords, self.starred = positional, keywords, starred

    def get(self, index: int | None, *names: str) -> Values:
        if index is not None and index < len(self.positional):
            return self.positional[index]
        return next((values for name in names if (values := self.keywords.get(name))), [])

    @property
    def values(self) -> Values:
        groups = (*self.positional, *self.keywords.entries.values(), self.keywords.unknown)
        return [value for group in groups for value in group]


class Partial(Thing):
    __slots__ = ("args", "callee")

    def __init__(self, callee: Values, args: Args) -> None:
        self.callee, self.args = callee, args


class Method(Thing):
    """A method of a built-in value, of a reply or of a library's object."""

    __slots__ = ("name", "receiver")

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver, self.name = receiver, name


class Handle(Thing):
    """A library's object that holds request settings, such as a chat model."""

    __slots__ = ("draft", "library", "settings", "state")

    def __init__(self, library: Library, settings: Mapping, state: str = "") -> None:
        self.library, self.settings, self.state = library, settings, state
        self.draft: Call | None = None  # Its request, should no call on it come into view.


def parts_in(values: Iterable[Value], depth: int = 2) -> tuple[Part, ...]:
    """The pieces of replies that these values are, hold or were computed from."""
    found: dict[Part, None] = {}
    for value in values:
        thing = value.thing
        if own := getattr(thing, "parts", None):
            found.update(dict.fromkeys(own))
        elif depth and isinstance(thing, Container | Lazy):
            found.update(dict.fromkeys(parts_in(children(thing), depth - 1)))
    return tuple(found)[-MAX_ALTERNATIVES:]


def children(thing: Thing) -> Values:
    if isinstance(thing, Mapping):
        return [value for values in thing.entries.values() for value in values] + thing.unknown
    if isinstance(thing, Seq):
        return thing.values
    if isinstance(thing, Lazy):
        return thing.inputs if thing.result is None else thing.result
    return []


def descendants(values: Iterable[Value], depth: int) -> Iterator[Value]:
    """These values and what they hold, each container opened once."""
    seen: set[Thing] = set()
    level = list(values)
    for _ in range(depth + 1):
        yield from level
        fresh = [thing for thing in dict.fromkeys(v.thing for v in level) if thing not in seen]
        seen.update(fresh)
        level = [child for thing in fresh for child in children(thing)]


def merged(values: Values) -> Values:
    """The same alternatives in bounded space. Repeats keep only the guards that they share."""
    if len(values) <= MAX_ALTERNATIVES // 4:
        return values
    unique: dict[Hashable, Value] = {}
    ways: dict[Thing, dict[Guard, int]] = {}
    for value in values:
        thing = value.thing
        plain = isinstance(thing, Opaque) and thing.path == "?" and not thing.parts
        key: Hashable = (
            (thing.is_open, thing.is_override) if isinstance(thing, Opaque) and plain else thing
        )
        if isinstance(thing, Const) and thing.model:  # Its guards tie it to its settings.
            guards = ways.setdefault(thing, {})
            key = thing, min(guards.setdefault(value.when, len(guards)), MAX_WAYS - 1)
        when = unique[key].when & value.when if key in unique else value.when
        unique[key] = Value(thing, value.source, value.node, value.via, when)
    kept = list(unique.values())
    if len(kept) > MAX_ALTERNATIVES:
        models = [value for value in kept[:-MAX_ALTERNATIVES] if getattr(value.thing, "model", 0)]
        return models + kept[-MAX_ALTERNATIVES:]
    return kept


def overwritten(old: Values, new: Values, path: Branch, born: Guard, local: bool = False) -> Values:
    """A variable's alternatives after an assignment: the old ones live on where it is not run."""
    kept = []
    for value in old:
        if not value.when.isdisjoint(path.denied):
            kept.append(value)
            continue
        ways = path.escapes(value.when | born, local)
        # Of many ways, the innermost stands for all.
        kept += (
            [value.under(way) for way in ways]
            if len(ways) <= 4
            else [value.under(ways[0] - path.guard)]
        )
    return merged(kept + [value.under(path.guard) for value in new])


def names_claude(value: Value) -> bool:
    text = value.literal
    return bool(getattr(value.thing, "model", None)) or (
        type(text) is str and text[:7] == "claude-"
    )


def is_sentinel(thing: Thing) -> bool:
    """Whether this is a marker for "not given"."""
    return isinstance(thing, Opaque) and thing.name in SENTINELS
