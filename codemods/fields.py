"""Sets and removes a request's fields, wherever they are written, for its own model alone."""

import ast
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise

from opus_migrate.codemods.branching import REMOVED, Variation, model_test, vary
from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.nested_settings import change_in_copy
from opus_migrate.codemods.overrides import override
from opus_migrate.codemods.sharing import Alike, Sharing
from opus_migrate.codemods.slots import Slot, find_slot, slot_of
from opus_migrate.codemods.style import SELF, Code, as_operand, one_line, operand
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.signatures import default_of
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.libraries.library import SAMPLING, Route
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import ABSENT, Mapping, Value, descendants


def nested(route: Route, value: object) -> object:
    for key in reversed(route):
        value = {key: value}
    return value


def is_literal(site: Site) -> bool:
    """Whether entries can be added to this node: a dictionary, or a call that builds one."""
    return isinstance(site.node, ast.Dict | ast.Call)


def written_entries(site: Site) -> dict[str | None, object]:
    """The entries of a dictionary that is written out here, with no spread or computed key."""
    node = site.node
    if not isinstance(node, ast.Dict) or not site.source.is_python:
        return {}
    keys = [getattr(key, "value", None) for key in node.keys]
    values = (Code(one_line(site.at(value))) for value in node.values)
    return dict(zip(keys, values, strict=True)) if all(type(k) is str for k in keys) else {}


class Fields:
    """What a codemod works with: one request, and the means to change it."""

    def __init__(self, editor: Editor, sharing: Sharing, request: Request) -> None:
        self.editor, self.sharing, self.request = editor, sharing, request

    @property
    def place(self) -> str:
        """Where the request is, for a note."""
        site = self.request.site
        path = os.path.relpath(site.source.path, self.editor.project.options.root)
        return f"{path}:{site.span().location.row}"

    def owns(self, site: Site, alike: Alike | None = None) -> bool:
        return site.node not in self._conduits and self.sharing.is_exclusive(site.node, alike)

    @cached_property
    def _conduits(self) -> set[ast.AST]:
        """The expressions that carry several fields in turn, as `v` in `{k: v for k, v in ...}`."""
        tables = (value.thing for value in descendants([self.request.root], 1))
        carried = defaultdict(set)
        for table in (table for table in tables if type(table) is Mapping):
            for key in table.entries:
                for value in table.get(key):
                    for hop in value.trail():
                        carried[hop.node].add((key, value.origin))
        return {
            node
            for node, found in carried.items()
            if all(len(set(column)) > 1 for column in zip(*found, strict=True))
        }

    def hops(self, value: Value) -> Iterator[Value]:
        """The expressions that a value passes through, from where it was written."""
        return (hop for hop in reversed(list(value.trail())) if isinstance(hop.node, ast.expr))

    def vary(self, slot: Slot, key: str, value: object, condition: str = "") -> None:
        """Set a key beside this slot for the migrating models, or where a condition holds."""
        tests = [condition] if condition else []
        if not (self.owns(slot.value) and self.owns(slot.container)):
            tests.insert(0, model_test(self.editor, self.sharing, self.request, slot.value))
        if tests:
            vary(self.editor, Variation(slot, " and ".join(tests), key, value))
        else:
            slot.add_beside(self.editor, key, value, instead=key == slot.key)

    @contextmanager
    def _or_at_call(self, key: str | None, new: object, old: Value | None = None) -> Iterator[None]:
        """If the edit inside cannot be made, set or remove the key just before the call."""
        try:
            with self.editor.transaction():
                yield
        except Unfixable:
            tools = self.editor, self.sharing, self.request
            if not (
                override(*tools, key, new) if key else old and change_in_copy(*tools, old, new)
            ):
                raise

    def _argument(self, value: Value) -> str | None:
        """The name of the argument that a value is."""
        entries, place = self.request.call.arguments.entries.items(), (value.node, value.origin)
        keys = [str(k) for k, found in entries if any((v.node, v.origin) == place for v in found)]
        return keys[0] if len(keys) == 1 else None

    def _key_of(self, value: Value) -> str | None:
        """The same, if every migrating request at this call gets that argument so."""
        key = self._argument(value)
        if key in SAMPLING:  # Whatever its value, it can go.
            return key
        others = [r for r in self.sharing.requests(self.request.site.node) if r.is_checked]
        given = [found for other in others for found in other.entries(other.root, key or "")]
        return key if all(found.node is value.node for found in given) else None

    def _as_written(self, value: Value) -> Value:
        """The request's own entry that a loop copied this field from, or else the field."""
        earlier = (hop for hop in value.trail() if hop.node not in self._conduits)
        entry = next(earlier, value) if value.node in self._conduits else value
        slot = find_slot(entry.site) if entry is not value and self.owns(entry.site) else None
        return entry if slot and slot.key == self._argument(value) else value

    def remove(self, value: Value) -> None:
        with self._or_at_call(self._key_of(value), REMOVED, value):
            value = self._as_written(value)
            slot = slot_of(value.site)
            self.check_unread(value)
            if self.owns(slot.value):
                slot.remove(self.editor)
            elif not self._leave_out_at_caller(value, slot):
                self.vary(slot, slot.key, REMOVED)

    def check_unread(self, value: Value) -> None:
        """An entry cannot be taken out of a dictionary whose other readers need it."""
        for read in self.sharing.reads_of(value.node):
            raise Unfixable(f"change it yourself: `{read.code}` reads this entry")

    def _leave_out_at_caller(self, value: Value, slot: Slot) -> bool:
        """Drop the caller's keyword, where the wrapper sends nothing for its default of None."""
        guard = slot.container.parent
        tested = slot.container.at(guard.test).names if isinstance(guard, ast.If) else ()
        for hop, given in pairwise(value.trail()):
            is_optional = (
                getattr(hop.node, "arg", None) in tested and default_of(hop.site) == "None"
            )
            if is_optional and isinstance(given.site.parent, ast.keyword) and self.owns(given.site):
                self.editor.remove(given.site)
                return True
        return False

    def replace(self, value: Value, new: object) -> None:
        """Give a field another value at its slot. SELF in `new` stands for the old one."""
        if self.owns(site := self._as_written(value).site) and isinstance(site.node, ast.expr):
            self.editor.set(site, new)
            return
        with self._or_at_call(self._key_of(value), new, value):
            slot = slot_of(value.site)
            if slot.value.source.is_python and SELF in (code := self._code(value, new)):
                new = Code(code.replace(SELF, operand(slot.value)))
            self.vary(slot, slot.key, new)

    def pass_from_caller(self, value: Value, new: object, alike: Alike | None = None) -> bool:
        """Where a parameter's default is shared, give the argument in the Opus caller."""
        for hop, given in pairwise(value.trail()):
            is_default = given.source.is_python and given.site.statement is hop.site.scope
            if not (isinstance(hop.node, ast.arg) and is_default):
                continue
            firsts = (r.call.stack[:1] for r in self.sharing.requests(given.node) if r.is_checked)
            if any(
                s.function is hop.site.scope and not s.is_call for first in firsts for s in first
            ):
                return False  # Its own default model is Opus, so it has to change inside anyway.
            for step in self.request.call.stack:
                call = step.site.node
                is_plain = isinstance(call, ast.Call) and all(k.arg for k in call.keywords)
                if step.function is hop.site.scope and is_plain and self.owns(step.site, alike):
                    self.editor.add(step.site, hop.node.arg, new)
                    return True
        return False

    def put(
        self, field: str, new: object, beside: Value | None = None, instead: bool = False
    ) -> None:
        """Set a field. With `beside`, it is set when that value is, and `instead` removes that."""
        route = self.request.library.write_route(self.request, field)
        if route is None:
            raise Unfixable(f"set `{field}` yourself: this library has no spelling for it")
        self.put_at(route, new, beside, instead)

    def put_at(
        self, route: Route, new: object, beside: Value | None = None, instead: bool = False
    ) -> None:
        root = self.request.root.under(beside.when) if beside else self.request.root
        if not self._put(root, route, new, beside, instead) and beside and instead:
            self.remove(beside)

    def _put(
        self, holder: Value, route: Route, new: object, beside: Value | None, instead: bool
    ) -> bool:
        """The result says whether `beside` has been dealt with."""
        key, rest = route[0], route[1:]
        entries, present = self.request.entries(holder, key), self.request.child(holder, key)
        if beside and instead and any(value.node is beside.node for value in present):
            self.replace(beside, nested(rest, new))
            return True
        done = False
        sent = {value.node for value in present}
        for value in {value.node: value for value in entries if value.thing is not ABSENT}.values():
            if value.node not in sent:
                self.replace(
                    value,
                    Code(f"{as_operand(value.site)} or {self._code(value, nested(rest, new))}"),
                )
            elif not rest:
                self.replace(value, new)
            elif self._is_open_to_edit([v for v in entries if v.node is value.node]):
                for table in (v for v in present if v.node is value.node):
                    done |= self._put(table, rest, new, beside, instead)
            elif len(rest) == 1 or not self.request.child(value, rest[0]):
                may_be_none = any(v.literal is None for v in entries if v.node is value.node)
                old = f"({SELF} or {{}})" if may_be_none else as_operand(value.site)
                kept = written_entries(value.site) or {None: Code(old)}
                self.replace(value, kept | {rest[0]: nested(rest[1:], new)})
            else:
                raise Unfixable(f"set `{'.'.join(route)}` yourself: another model shares it")
        if any(value.thing is ABSENT for value in entries):
            is_argument = holder.thing is self.request.call.arguments and not present
            is_alike = not beside or self._key_of(beside)
            with self._or_at_call(key if is_argument and is_alike else None, nested(rest, new)):
                done |= self._add(holder, key, nested(rest, new), beside, instead)
        return done

    def add_default(self, key: str, new: object) -> None:
        """Set a key that is only sometimes set, for the times that it is not."""
        if any(value.thing is ABSENT for value in self.request.entries(self.request.root, key)):
            self._add(self.request.root, key, new, None, instead=False)

    def _code(self, near: Value, value: object) -> str:
        return self.editor.style(near.site).literal(value)

    def _is_open_to_edit(self, alternatives: list[Value]) -> bool:
        """Whether to edit these dictionaries themselves, or to wrap them where they are used."""
        tables = [value.thing for value in alternatives if type(value.thing) is Mapping]
        return len(tables) == len(alternatives) and all(
            is_literal(table.site)
            and (self.owns(table.site) or not self.owns(alternatives[0].site))
            for table in tables
        )

    def _add(
        self, holder: Value, key: str, new: object, beside: Value | None, instead: bool
    ) -> bool:
        table = holder.expect(Mapping)
        names = (str(name) for name in table.entries if not str(name).startswith("<"))  # Not marks.
        siblings = [value for name in names for value in self.request.child(holder, name)]
        slots = [slot for value in siblings if (slot := find_slot(value.site))]
        own = next((slot for slot in slots if beside and slot.value.node is beside.node), None)
        if own and not self._collides(own, key):
            if self.owns(own.value):
                if beside and instead:
                    self.check_unread(beside)
                own.add_beside(self.editor, key, new, instead)
                return True
            self.vary(own, key, new)
            return False
        # An entry that is always sent shows where the rest of the request is written.
        always = {
            v.node for v in siblings if v.when <= holder.when | self.request.context | table.guard
        }
        options = ({v.node for v in self.request.entries(holder, str(k))} for k in table.entries)
        always.update(*(nodes for nodes in options if len(nodes) == 1))
        usable = [s for s in slots if s.value.node in always and not self._collides(s, key)]
        usable.sort(
            key=lambda s: (not self.owns(s.value), bool(s.holder), s.container != table.site)
        )
        if usable and self.owns(usable[0].value):
            if usable[0].holder or not usable[0].value.source.is_python:
                same = [slot for slot in usable if slot.container == usable[0].container]
                max(same, key=lambda slot: slot.value.start).add_beside(self.editor, key, new)
            else:
                self.editor.add(usable[0].container, key, new)
        elif usable:
            self.vary(usable[0], key, new)
        elif (
            is_literal(table.site)
            and table.site.source.is_python
            and self.owns(table.site)
            and not any(slot.container == table.site for slot in slots)
            and not self._collides(Slot(table.site, key, table.site), key)
        ):
            self.editor.add(table.site, key, new)
        else:
            raise Unfixable(f"set `{key}` yourself: there is no one place to add it")
        return False

    def _collides(self, slot: Slot, key: str) -> bool:
        """Whether the key is written in this container, or can arrive through its `**`."""
        node = slot.container.node
        if isinstance(node, ast.Dict):
            return any(getattr(name, "value", None) == key for name in node.keys)
        if not isinstance(node, ast.Call):
            return False
        if any(keyword.arg == key for keyword in node.keywords):
            return True
        spreads = any(keyword.arg is None for keyword in node.keywords)
        return spreads and any(other.at((key,)) for other in self.sharing.requests(node))
