"""Reads and writes attributes, keys and items."""

from __future__ import annotations

import ast
import operator
from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries.library import SAMPLING
from opus_migrate.lint.models import ROLLBACK
from opus_migrate.lint.tracer import (
    conditions,
    constants,
    containers,
    enums,
    frameworks,
    guesses,
    modules,
    objects,
    replies,
    settings,
    state,
)
from opus_migrate.lint.tracer.paths import ALWAYS, compatible
from opus_migrate.lint.tracer.records import Gate
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import (
    ABSENT,
    MAX_ALTERNATIVES,
    Class,
    Const,
    Function,
    Handle,
    Instance,
    Item,
    Lazy,
    Mapping,
    Method,
    Module,
    Opaque,
    Seq,
    Value,
    Values,
    descendants,
    merged,
    overwritten,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

MAX_PATH = 200
REMOVABLE = ("thinking", "budget_tokens", *SAMPLING)


def _from_each(t: Tracer, found: list[tuple[Value, Values]], node: ast.AST) -> Values:
    values = [
        value.under(base.when)
        for base, values in found
        for value in values
        if value.thing is not ABSENT and compatible(base.when, value.when)
    ]
    fresh = [value for value in values if value.node is node]
    values = t.possible(fresh) + t.hop([v for v in values if v.node is not node], node)
    return enums.kept_apart(t, merged(values), values)


def _wanted(t: Tracer, name: object) -> bool:
    return isinstance(name, str) and (
        "model" in name.lower()
        or name in t.hot
        or name in t.entry_names
        or name in containers.GROWS
    )


def attribute(t: Tracer, values: Values, name: str, node: ast.AST) -> Values:
    def compute() -> Values:
        bases = t.force(values)
        bases = t.feasible(bases) if len(bases) > 1 and "model" in name.lower() else bases
        found = _from_each(t, [(base, _attribute(t, base, name, node)) for base in bases], node)
        return t.force(found) if "model" in name.lower() else found

    return compute() if _wanted(t, name) else t.when_needed(node, values, compute)


def _attribute(t: Tracer, base: Value, name: str, node: ast.AST) -> Values:
    thing = base.thing
    if isinstance(thing, Opaque):
        return member(t, base, name, node)
    if thing in t.enum_members and (found := enums.attribute(t, base, name, node)):
        return found
    if isinstance(thing, Instance | Class):
        return objects.attribute(t, base, name, node)
    if isinstance(thing, Part):
        return replies.field(t, base, name, node)
    if isinstance(thing, Module):
        return modules.member(t, thing, name, node) or t.unknown(node)
    if isinstance(thing, Const) and (thing.value is None or name == "value"):
        return [] if thing.value is None else [base]  # An enum's member stands for its value.
    if isinstance(thing, Mapping) and not containers.has_method(thing, name):
        return thing.get(name) or t.unknown(node)  # A namespace, or a dotted config object.
    if isinstance(thing, Handle) and name in ("model", "model_name"):
        return thing.settings.get(name) or t.unknown(node)
    if isinstance(thing, Function | Lazy) and name != "apply_async":
        return [base] if name in ("delay", "remote", "aio") else t.unknown(node)
    return [t.value(Method(base, name), node)]


def member(t: Tracer, base: Value, key: Hashable, node: ast.AST) -> Values:
    """A member of something unknown: the same one each time, unless the program sets it."""
    thing = base.expect(Opaque)
    if thing.members is None:
        thing.members = {}
    if (
        thing.path in frameworks.SETTINGS_OBJECTS
        and str(key).isupper()
        and key not in thing.members
    ):
        find = partial(frameworks.setting, t, str(key), node)
        return find() if _wanted(t, key) else t.lazy(node, find, [base])
    if key not in thing.members:
        child = Opaque(f"{thing.path}.{key}"[-MAX_PATH:], [base.holding(thing)])
        child.base = thing
        thing.members[key] = [t.value(child, node)]
    return [
        t.value(v.thing, node).under(v.when) if getattr(v.thing, "base", None) is thing else v
        for v in thing.members[key]
    ]


def optional(t: Tracer, values: Values, name: str, node: ast.AST) -> Values:
    """An attribute or key that may be missing."""
    found = []
    for base in t.force(values):
        if isinstance(base.thing, Part):
            found.append((base, replies.field(t, base, name, node, optional=True)))
        elif type(base.thing) is Mapping:
            found.append((base, base.thing.get(name)))
        elif not isinstance(base.thing, Const | Seq):
            found.append((base, _attribute(t, base, name, node)))
    return _from_each(t, found, node)


def subscript(t: Tracer, values: Values, keys: Values, node: ast.AST) -> Values:
    def compute() -> Values:
        bases = t.force(values)
        known = t.force(keys)
        found = [
            (base.under(when), lookup(t, base, key, node))
            for (base, key), when in constants.combinations([bases, known[:MAX_ALTERNATIVES]])
        ]
        return t.same_choice(_from_each(t, found, node), known) or t.unknown(node, bases)

    if any(_wanted(t, key.literal) for key in keys):
        return t.force(compute())
    if any(isinstance(key.thing, Lazy) for key in keys) and not t.matters(values):
        return t.lazy(node, compute, values + keys)
    return t.when_needed(node, values + keys, compute)


def lookup(t: Tracer, base: Value, key: Value, node: ast.AST, lenient: bool = False) -> Values:
    """`base[key]`. The result includes ABSENT where a dictionary lacks the key."""
    thing, literal = base.thing, key.literal
    if isinstance(literal, list):
        return t.unknown(node)
    if isinstance(thing, Part):
        if isinstance(literal, str):
            return replies.field(t, base, literal, node)
        return replies.element(t, base, literal, node)
    if isinstance(thing, Instance) and (found := objects.item(t, base, key, node)):
        return found
    if isinstance(thing, Mapping):
        return _entry(t, base, thing, key, node, lenient)
    if isinstance(thing, Seq):
        return containers.element(t, thing, literal, node)
    if isinstance(thing, Const):
        return constants.fold(t, operator.getitem, [[base], [key]], node) if thing.value else []
    if isinstance(thing, Class) and objects.is_enum(t, thing):
        return enums.named(t, thing, key) or t.unknown(node)
    if isinstance(thing, Class):
        return [base]
    if isinstance(thing, Opaque) and thing.path in ("typing.Literal", "typing.Optional"):
        return [key] if isinstance(key.thing, Seq) else t.sequence([Item([key])], node)
    if isinstance(thing, Opaque) and thing.path == "os.environ":
        return settings.environment(t, [key], [], node)
    if isinstance(thing, Opaque):
        return member(t, base, "[]" if literal is ABSENT else literal, node)
    return t.unknown(node)


def _entry(
    t: Tracer, base: Value, table: Mapping, key: Value, node: ast.AST, lenient: bool
) -> Values:
    name, absent = key.thing, [t.value(ABSENT, node)]
    if isinstance(name, Part) and name.role == "name":
        replies.record(t, "compare", key, node)
        name = Const("computer") if name.kind == "computer" else name
    if not isinstance(name, Const):
        conditions.note_open_gate(t, [key], [base])
        return _any_entry(t, table, key, node, lenient)
    if name.value == 0 and t.trace.follows_reply:
        indexes = [
            v for v in t.force(table.unknown_keys) if getattr(v.thing, "role", "") == "index"
        ]
        replies.record_each(t, "slot", indexes, node)
    is_tool = name.value != "type" and str(table.literal("type")).startswith("computer_2")
    if not lenient and (is_tool or name.value in REMOVABLE):
        t.trace.setting_reads += [(value.node, t.site(node)) for value in table.get(name.value)]
    if name.model:
        _note_row(t, table, key, node, lenient)
    found = table.entries.get(name.moved) or table.entries.get(name.value) or absent
    if table.unknown and any(value.thing is ABSENT for value in found):
        # What was stored under an unknown key, or spread in, may be this entry.
        rest = [
            value
            for held in t.force(table.unknown)
            for value in (
                member(t, held, name.value, node) if isinstance(held.thing, Opaque) else [held]
            )
        ]
        return found + rest
    return found


def _note_row(t: Tracer, table: Mapping, key: Value, node: ast.AST, lenient: bool) -> None:
    name = key.expect(Const)
    keys = list(table.keys.values())
    conditions.gate(t, "row", key, keys, operator.eq, node)
    own = table.keys.get(name.value)
    if own and getattr(own.thing, "model", None) == name.model and name.moved != name.value:
        row = table.get(name.value)
        if any(type(value.literal) in (int, float) for value in descendants(row, 2)):
            t.trace.gates.append(Gate("renamed row", t.site(node), key, own, True, False))
    elif name.moved == name.value and not own and not table.unknown:
        # The ID has been changed already, and the table was left behind.
        older = [k for k in keys if isinstance(c := k.thing, Const) and c.moved == name.value]
        older = [k for k in older if not lenient or k.literal.endswith(ROLLBACK)]
        if older:
            t.trace.gates.append(Gate("row", t.site(node), key, older[-1], True, False))


def _any_entry(t: Tracer, table: Mapping, key: Value, node: ast.AST, lenient: bool) -> Values:
    """Lookups with the same unknown key agree on which row they get."""
    names = list(table.entries)
    if isinstance(key.thing, Part) and key.thing.kind == "tool_use":
        names = [name for name in names if name != "computer"]
    if len(names) > MAX_ALTERNATIVES:
        names = [name for name in names if t.matters(table.entries[name])][:MAX_ALTERNATIVES]
        return (
            t.unknown(node)
            + [t.value(ABSENT, node)] * lenient
            + [value for name in names for value in table.entries[name]]
        )
    guards, no_row = guesses.is_each(t, key, names)
    rows = zip(names, guards, strict=True)
    found = [value.under(when) for name, when in rows for value in table.entries[name]]
    none = t.value(ABSENT, node).under(no_row)
    # A cache gives back what this call would make, not what an earlier one made.
    stored = [v for v in table.unknown if not (isinstance(v.thing, Handle) and _fills(t, table))]
    return ((found + stored) or t.unknown(node)) + [none] * lenient


def _fills(t: Tracer, table: Mapping) -> bool:
    """Whether the function that is running is the one that writes to this table."""
    function = t.frame.function
    writes = (change.site for change in table.mutations)
    return bool(function) and all(site.scope is getattr(function, "node", None) for site in writes)


def store(t: Tracer, holders: Values, keys: Values, values: Values, node: ast.AST) -> None:
    if isinstance(node, ast.Subscript) or t.matters(values):
        holders = t.force(holders)
    for holder in holders:
        replies.note_stored(t, holder.thing, values, node)
        thing, key = holder.thing, keys[0].literal if len(keys) == 1 else ABSENT
        state.note_change(t, thing, values, node)
        path = t.optional(holder.when) if len(holders) > 1 else t.path
        with t.within(t.frame, t.optional(t.maybe()) if frameworks.is_variant(t, thing) else path):
            if isinstance(thing, Instance) and objects.run_setter(t, holder, key, values, node):
                continue
            if isinstance(thing, Mapping):
                containers.put(t, thing, keys, values, node)
            elif isinstance(thing, Seq):
                containers.replace_item(t, thing, key, values, node)
            elif isinstance(thing, Opaque) and thing.path == "os.environ":
                t.memo["variable", key] = [v for v in values if isinstance(v.thing, Const)]
            elif isinstance(thing, Opaque) and isinstance(key, str):
                old = member(t, holder, key, node)
                assert thing.members is not None
                thing.members[key] = overwritten(old, values, t.path, ALWAYS)
            elif isinstance(thing, Class | Module):
                frame = thing.frame if isinstance(thing, Class) else modules.load(t, thing)
                if frame:
                    frame.write(key, values, t.path)


def items(t: Tracer, values: Values, node: ast.AST) -> list[Item]:
    """What iterating gives, in order. Something unknown gives one item that stands for all."""
    found: list[Item] = []
    for value in values:
        thing, when = value.thing, value.when if len(values) > 1 else ALWAYS
        if isinstance(thing, Seq):
            own = [Item(t.possible(i.values), i.when - thing.guard) for i in thing.items]
        elif isinstance(thing, Part):
            own = replies.items(t, value, node)
        elif type(thing) is Mapping:
            own = containers.entries(t, thing, "keys", node)
        elif isinstance(thing, Class) and objects.is_enum(t, thing):
            own = [Item([member]) for member in enums.members(t, thing)]
        elif isinstance(thing, Const) and not thing.value:
            own = []
        elif isinstance(thing, Opaque):
            own = [Item(member(t, value, "[]", node))]
        else:
            own = [Item(t.unknown(node, [value]))]
        found += [
            Item(item.values, item.when | when)
            for item in own
            if item.values and t.path.denied.isdisjoint(item.when)
        ]
    return found
