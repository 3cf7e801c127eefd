"""What the tracer writes down while it runs."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.lint.files.source import Site, Source
from opus_migrate.lint.tracer.paths import ALWAYS, Branch, Cases, Guard
from opus_migrate.lint.tracer.values import (
    Container,
    Function,
    Instance,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
    overwritten,
)

if TYPE_CHECKING:
    from opus_migrate.lint.libraries.library import Library
    from opus_migrate.lint.tracer.replies import Part


MAX_WRITES = 12


class Frame:
    """The variables of one module, class body or call."""

    def __init__(self, source: Source, outer: Frame | None = None, guard: Guard = ALWAYS) -> None:
        self.source, self.outer, self.guard = source, outer, guard
        self.module: Frame = outer.module if outer else self
        self.names: dict[Hashable, Values] = {}  # What each was last set to.
        self._writes: dict[Hashable, list[tuple[Branch, Values]]] = {}  # If on some paths only.
        self._read: dict[Hashable, tuple[Branch, Values]] = {}
        self.shared: dict[str, Frame] = {}  # Names declared global or nonlocal.
        self.star_imports: Values = []
        self.function: Function | None = None
        self.receiver: Values = []
        self.stack: tuple[Step, ...] = ()
        self.detours = 0  # Calls since the last one that is known to lead to a request.
        self.returns: Values = []
        self.yields: list[tuple[Values, Guard]] = []

    @property
    def method(self) -> Frame | None:
        """The call of a method that this is, or is nested in."""
        return self if self.receiver else self.outer and self.outer.method

    def write(self, name: Hashable, values: Values, path: Branch) -> None:
        if path.guard <= self.guard:
            self._writes.pop(name, None)
        else:
            first = [(Branch(None, self.guard), self.names[name])] if name in self.names else []
            writes = self._writes.setdefault(name, first)
            while writes and path.guard <= writes[-1][0].guard:
                writes.pop()
            writes.append((path, values))
            del writes[1:-MAX_WRITES]
            self._read.pop(name, None)
        self.names[name] = values

    def read(self, name: Hashable, path: Branch) -> Values:
        """A variable's alternatives. Most reads follow a write on their own path, and are quick."""
        writes = self._writes.get(name)
        if not writes or writes[-1][0].guard <= path.guard:
            return self.names.get(name, [])
        if name in self._read and self._read[name][0] is path:
            return self._read[name][1]
        live = []
        for write in reversed(writes):
            if path.denied.isdisjoint(write[0].guard):
                live.append(write)
                if write[0].guard <= path.guard:
                    break
        found: Values = []
        for written_on, values in reversed(live):
            found = overwritten(found, values, written_on, self.guard, local=bool(self.function))
        self._read[name] = path, found
        return found


class Step(NamedTuple):
    """One call on the way to a request."""

    site: Site
    function: ast.AST

    @property
    def is_call(self) -> bool:
        """Whether the code makes this call. The tracer also enters functions unasked."""
        return isinstance(self.site.node, ast.Call)


class Loop:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.items: Values = []  # Everything that its variable has been so far.
        self.broke = self.continued = False
        self.round: tuple[Values, Guard, Frame] | None = None

    def start_round(self, values: Values, guard: Guard, frame: Frame) -> None:
        self.items += values
        self.round = values, guard, frame


class Use(NamedTuple):
    """Something that the program does with a piece of a reply."""

    # read, missing, pick, slot, cut, iterate, test, compare, spread, bind, keep, show, escape
    kind: str
    part: Part
    site: Site
    guard: Guard
    value: Value
    detail: str
    time: int
    loops: tuple[Loop, ...]


class Call:
    """One evaluation of a call that sends a request."""

    def __init__(self, library: Library, site: Site, arguments: Mapping, models: Values) -> None:
        self.library, self.site, self.models = library, site, models
        self.arguments = arguments  # A snapshot, in the library's own spelling.
        self.operation = "create"
        self.client: Opaque | None = None
        self.streamed = False
        self.followed = False  # It may go to Opus, so its reply is worth following.
        self.is_draft = False  # Its reply goes to code out of view.
        self.replaced = False  # A later call says more about the same object.
        self.guard = ALWAYS
        self.cases: Cases = {}
        self.time = 0
        self.stack: tuple[Step, ...] = ()
        self.loops: tuple[Loop, ...] = ()
        self.uses: list[Use] = []
        self.outcomes: dict[str, Guard] = {}  # For each stop reason and kind of block.
        self.tool_kinds: tuple[str, ...] = ()
        self.fingerprints: dict[str, int] = {}
        self.turn_prints: dict[Seq, list[int]] = {}  # For each history, one for each item.


class Gate(NamedTuple):
    """A comparison or lookup on a model ID whose result may change with the ID."""

    kind: str  # equal, member, prefix, substring, pattern, unpacking, row or renamed row
    site: Site
    subject: Value
    operand: Value | None  # The string or key that the ID matches.
    old: bool  # Whether the ID as written matches.
    new: bool  # Whether the target does.


class Handoff(NamedTuple):
    """A model ID given to code that the tracer cannot read."""

    site: Site
    model: Value
    callee: str
    is_library: bool
    stack: tuple[Step, ...]


class Switch(NamedTuple):
    """State that outlives a run and holds a model, by the name that other code knows it by."""

    name: str
    home: Source
    is_member: bool
    is_on_self: bool


class Trace:
    """All that came of running one function or module."""

    def __init__(self, unit: Site) -> None:
        self.unit = unit
        self.calls: list[Call] = []
        self.gates: list[Gate] = []
        self.handoffs: list[Handoff] = []
        self.setting_reads: list[tuple[ast.AST, Site]] = []  # An entry's value, and a lookup of it.
        self.foreign_limits: set[ast.AST] = set()  # On their way to a library with no adapter.
        self.needed: list[Source] = []  # Files that it asked for and that cannot be parsed.
        self.entered: set[ast.AST] = set()
        self.reached: set[tuple[Step, ast.AST]] = set()  # A stack's bottom, and a function above.
        self.closures: list[Function] = []
        self.instances: list[Instance] = []
        self.results: dict[Hashable, list[Values]] = {}
        self.returns: Values = []
        self.switches: list[Switch] = []
        self.has_open_gate = False
        self.follows_reply = False
        self.has_person = False  # Someone answers between the turns of its loops.
        self.gave_up = False
        self.steps = 0
        self.force_until: int | None = None
        self.started = next(Container.births)  # Older containers outlive the run.

    def forget_run(self) -> None:
        """Free what only the run itself needed."""
        self.results, self.closures, self.instances = {}, [], []
