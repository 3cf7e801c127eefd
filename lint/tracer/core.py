"""The tracer's state, and the few operations that every part of it uses."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations, count

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.libraries.library import Adapter
from opus_migrate.lint.project import Project
from opus_migrate.lint.tracer import access, calls, catalogues, enums, expressions, statements
from opus_migrate.lint.tracer.paths import Branch, Cases, Guard, both, can_hold, compatible
from opus_migrate.lint.tracer.records import Call, Frame, Loop, Trace
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.units import Unit
from opus_migrate.lint.tracer.values import (
    MAX_ALTERNATIVES,
    Args,
    Class,
    Const,
    Container,
    Function,
    Handle,
    Instance,
    Item,
    Lazy,
    Mapping,
    Method,
    Opaque,
    Partial,
    Seq,
    Thing,
    Value,
    Values,
    children,
    merged,
    names_claude,
)

STEPS_IN_PASSING = 150


class Tracer:
    frame: Frame
    trace: Trace
    unit: Unit

    def __init__(self, project: Project, adapters: Iterable[Adapter]) -> None:
        self.project = project
        self.adapters = tuple(adapters)
        self.entry_names = {name for adapter in self.adapters for name in adapter.names}
        self.path = Branch()
        self.loops: tuple[Loop, ...] = ()
        self.clock = count(2)  # Numbers literals and orders events; 1 is MIGRATED.
        self.hot: dict[str, int] = {}  # Names that lead to a request, in the order found.
        self.hot_nodes: dict[ast.AST, Function | None] = {}
        self.setters: set[ast.AST] = set()  # Functions that change where a request gets its model.
        self.finished: dict[Hashable, Site] = {}  # Who ran the methods of each kind of object.
        self.modules: dict[str, Frame] = {}
        self.traces: dict[Site, Trace] = {}
        self.outside: dict[str, Opaque] = {}
        self.tested: dict[int, Values] = {}  # What each literal's test looked at.
        self.memo: dict[Hashable, Values] = {}
        self.batches: list[Call] = []
        self.batch_readers: dict[Unit, None] = {}  # They run last, when all batches are known.
        self.words: dict[ast.AST, frozenset[str]] = {}
        self.prints: dict[Thing, int] = {}
        self.test_prints: dict[tuple[int, int], int] = {}
        self.cases: Cases = {}
        self.catalogues: dict[ast.AST, catalogues.Catalogue] = {}
        self.enum_members: dict[Thing, enums.Member] = {}
        self.guesses: dict[Thing, dict[frozenset[Hashable], int]] = {}  # See `guesses`.
        self.key_literals: dict[Hashable, int] = {}

    def heat(self, *names: str) -> None:
        for name in names:
            self.hot.setdefault(name, len(self.hot))

    def eval(self, node: ast.expr) -> Values:
        self.trace.steps += 1
        return expressions.HANDLERS.get(type(node), expressions.other)(self, node)

    def run(self, body: list[ast.stmt]) -> bool:
        """Run statements, and say whether control can reach their end."""
        return all(statements.run(self, statement) for statement in body)

    def call(self, callee: Values, args: Args, node: ast.AST) -> Values:
        return calls.call(self, callee, args, node)

    def apply(self, callee: Values, positional: list[Values], node: ast.AST) -> Values:
        return self.call(callee, Args(positional, self.mapping(node)), node)

    def attribute(self, values: Values, name: str, node: ast.AST) -> Values:
        return access.attribute(self, values, name, node)

    def items(self, values: Values, node: ast.AST) -> list[Item]:
        return access.items(self, values, node)

    def elements(self, values: Values, node: ast.AST) -> Values:
        """Everything that iterating can give, whatever its position."""
        return [value for item in self.items(values, node) for value in item.values]

    def site(self, node: ast.AST) -> Site:
        return Site(self.frame.source, node)

    def value(self, thing: Thing, node: ast.AST) -> Value:
        return Value(thing, self.frame.source, node)

    def constant(self, literal: object, node: ast.AST) -> Values:
        return [Value(Const(literal), self.frame.source, node)]

    def unknown(self, node: ast.AST, inputs: Iterable[Value] = (), type_name: str = "") -> Values:
        return [Value(Opaque("?", inputs, type_name), self.frame.source, node)]

    def mapping(self, node: ast.AST) -> Mapping:
        return Mapping(self.site(node), self.path.guard, self.loops)

    def sequence(self, items: list[Item], node: ast.AST, ordered: bool = True) -> Values:
        return [self.value(Seq(self.site(node), self.path.guard, items, ordered), node)]

    def hop(self, values: Values, node: ast.AST) -> Values:
        """The values that are possible on this path, as seen at `node`."""
        source, denied = self.frame.source, self.path.denied
        return [
            Value(value.thing, source, node, value, value.when)
            for value in values
            if denied.isdisjoint(value.when)
        ]

    def possible(self, values: Values) -> Values:
        return [value for value in values if self.path.denied.isdisjoint(value.when)]

    def feasible(self, values: Values) -> Values:
        """Like `possible`, but slower and more exact."""
        guards = ((value, value.when | self.path.guard) for value in self.possible(values))
        return [value for value, guard in guards if can_hold(guard, guard, self.cases)]

    def maybe(self) -> Guard:
        return frozenset([next(self.clock)])

    def choice(self, values: Values, literals: list[int] | None = None) -> Values:
        """Alternatives of which exactly one holds."""
        if len(values) < 2:
            return values
        literals = literals or [next(self.clock) for _ in values]
        return [
            value.under(frozenset(other if other == own else -other for other in literals))
            for value, own in zip(values, literals, strict=True)
        ]

    def distinct(self, values: Values) -> Values:
        """Tell models or settings apart, so that a later test of the variable narrows it."""
        has_model = 1 < len(values) <= 2 * MAX_ALTERNATIVES and any(
            names_claude(v)
            or v.thing in self.enum_members
            or (len(values) <= 12 and _is_setting(v))
            for v in values
        )
        is_mixed = has_model and any(compatible(a.when, b.when) for a, b in combinations(values, 2))
        return self.choice(values) if is_mixed else values

    def same_choice(self, values: Values, keys: Values) -> Values:
        """Rows such as tool choices, which the same lookup picks the same way each time."""
        if not 1 < len(values) <= 12 or not all(_is_setting(v) for v in values):
            return values
        lookup = tuple(key.thing for key in keys)
        literals = [
            self.key_literals.setdefault((lookup, v.thing), next(self.clock)) for v in values
        ]
        return self.choice(values, literals)

    def overridable(
        self, default: Values, node: ast.AST, why: str, is_open: bool = False
    ) -> Values:
        """A default, or whatever is set from outside the code in view."""
        override = Opaque(f"?{why}")
        override.is_open, override.is_override = is_open, bool(default)
        if not default:
            return [self.value(override, node)]
        override.is_model = why == "parameter" and all(
            str(value.literal).count("claude-") == 1 for value in default
        )
        literal = next(self.clock)
        return [
            *(value.under(frozenset([literal])) for value in default),
            self.value(override, node).under(frozenset([-literal])),
        ]

    @contextmanager
    def within(self, frame: Frame, path: Branch) -> Iterator[None]:
        before = self.frame, self.path
        self.frame, self.path = frame, path
        try:
            yield
        finally:
            self.frame, self.path = before

    def optional(self, when: Guard) -> Branch:
        """The path on which `when` holds, where it may also not."""
        extra = when - self.path.guard
        if not extra:
            return self.path
        own = next(iter(extra)) if len(extra) == 1 else next(self.clock)
        return Branch(self.path, extra | {own}, frozenset([-own]))

    def lazy(self, node: ast.AST, compute: Callable[[], Values], inputs: Values) -> Values:
        return [self.value(Lazy(compute, self.frame, self.path, inputs), node)]

    def when_needed(self, node: ast.AST, inputs: Values, compute: Callable[[], Values]) -> Values:
        """Compute now, unless that would force a lazy input for nothing that is followed."""
        waiting = any(isinstance(v.thing, Lazy) and v.thing.result is None for v in inputs)
        return (
            self.lazy(node, compute, inputs) if waiting and not self.matters(inputs) else compute()
        )

    def force(self, values: Values, steps: int = STEPS_IN_PASSING) -> Values:
        """Work out what is lazy. Deferred calls are entered for so many steps; the rest stay."""
        for value in values:  # The tracer's most frequent test, so it makes no generator.
            if type(value.thing) is Lazy:
                break
        else:
            return values
        trace, outer, found = self.trace, self.trace.force_until, []
        trace.force_until = trace.steps + steps if outer is None else outer if steps else 0
        for value in values:
            lazy = value.thing
            if not isinstance(lazy, Lazy) or lazy.is_running:
                found.append(value.holding(Opaque()) if isinstance(lazy, Lazy) else value)
            elif lazy.result is None and lazy.is_call and trace.steps >= trace.force_until:
                found.append(value)
            else:
                lazy.is_running = True
                with self.within(lazy.frame, lazy.branch):
                    lazy.result = self.force(lazy.compute() if lazy.result is None else lazy.result)
                lazy.is_running = False
                found += [_spliced(value, result) for result in lazy.result]
        trace.force_until = outer
        return enums.kept_apart(self, merged(found), found)

    def matters(self, values: Values, depth: int = 2) -> bool:
        """Whether these hold a model ID, a reply or a way to send a request."""
        return self._any_matters(values, depth, set())

    def _any_matters(self, values: Values, depth: int, seen: set[tuple[Thing, int]]) -> bool:
        for value in values[-64:]:
            if (key := (value.thing, depth)) not in seen:  # Alternatives share most of their parts.
                seen.add(key)
                if self._matters(value.thing, depth, seen):
                    return True
        return False

    def _matters(self, thing: Thing, depth: int, seen: set[tuple[Thing, int]]) -> bool:
        if isinstance(thing, Const):
            return thing.model is not None
        if isinstance(thing, Opaque):
            return bool(self.loops) and any(p.role == "text" and p.matters for p in thing.parts)
        if isinstance(thing, Part):
            return thing.matters
        if self.sends(thing):
            return True
        if isinstance(thing, Lazy):
            return thing.result is not None and self._any_matters(thing.result, depth, seen)
        return (
            bool(depth)
            and isinstance(thing, Container)
            and self._any_matters(children(thing), depth - 1, seen)
        )

    def sends(self, thing: Thing) -> bool:
        """Whether calling this, or one of its methods, can send a request."""
        if isinstance(thing, Function):
            return thing.node in self.hot_nodes or self.names_hot_code(thing)
        if isinstance(thing, Instance):
            return self.sends(thing.cls)
        if isinstance(thing, Class):
            return any(cls.node in self.hot_nodes for cls in thing.lineage or [thing])
        if isinstance(thing, Partial):
            return any(self.sends(value.thing) for value in thing.callee)
        if isinstance(thing, Method):
            return isinstance(thing.receiver.thing, Handle)
        if isinstance(thing, Opaque):
            adapters = self.adapters if thing.name in self.entry_names else ()
            return any(
                thing.name in a.names and re.search(a.lines, thing.path + "(") for a in adapters
            )
        if isinstance(thing, Lazy):
            return thing.name in self.hot
        return isinstance(thing, Handle)

    def names_hot_code(self, function: Function) -> bool:
        """Whether a nested function or lambda mentions a request or something that leads to one."""
        if not isinstance(function.node, ast.Lambda) and not function.closure.function:
            return False
        code, words = function.closure.source.code(function.node), calls.words(self, function)
        return not words.isdisjoint(self.hot) or any(
            adapter.names & words and re.search(adapter.lines, code) for adapter in self.adapters
        )


def _is_setting(value: Value) -> bool:
    return "type" in getattr(value.thing, "entries", ())


def _spliced(value: Value, result: Value) -> Value:
    """A lazy value's trail, continued by the trail of what it turned out to be."""
    when = both(value.when, result.when)
    for hop in reversed(list(value.trail())):
        if (hop.node, hop.source) != (result.node, result.source):
            result = Value(result.thing, hop.source, hop.node, result, when)
    return result.under(when)
