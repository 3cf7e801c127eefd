"""Moves from the computer tool to its toolset: entry, headers, dispatch and results.

The handler keeps its shape. Where it took the action from the input, it gets it from the call's
name; where it went by the name "computer", it goes by the toolset's.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from opus_migrate.codemods.betas import drop_betas
from opus_migrate.codemods.block_tests import field_code
from opus_migrate.codemods.computer_entry import NAME, declare_toolset
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.signatures import add_parameter
from opus_migrate.codemods.slots import Slot, find_slot
from opus_migrate.codemods.style import SELF, Code, conditional, is_pure, one_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.records import Use
from opus_migrate.lint.tracer.values import Mapping, Value
from opus_migrate.rules.changes import UseToolset

OLD_BETAS = ("computer-use-", "fine-grained-tool-streaming-")
BY_HAND = "move the tool's handler to the toolset yourself"


class _Member:
    """An expression such as `block.input` or `call["name"]`."""

    def __init__(self, fields: Fields, site: Site, holder: ast.expr, plain: bool) -> None:
        self.site, self.plain, self.style = site, plain, fields.editor.style(site)
        self.holder = one_line(site.at(holder))
        if not is_pure(holder):
            raise Unfixable(BY_HAND)

    def sibling(self, name: str) -> str:
        if self.plain and name == "toolset_name":
            return f"{self.holder}.get({self.style.literal(name)})"
        return field_code(self.style, self.holder, name, self.plain)


def _member(fields: Fields, value: Value, name: str) -> _Member | None:
    """The last place where this value was taken from a tool call."""
    for hop in value.trail():
        match hop.node:
            case ast.Attribute(value=holder, attr=key) if key == name:
                return _Member(fields, hop.site, holder, plain=False)
            case (
                ast.Subscript(value=holder, slice=ast.Constant(value=key))
                | ast.Call(
                    func=ast.Attribute(value=holder, attr="get"), args=[ast.Constant(value=key), *_]
                )
            ) if key == name:
                return _Member(fields, hop.site, holder, plain=True)
    return None


def use_toolset(fields: Fields, change: UseToolset) -> None:
    declare_toolset(fields, change.tool)
    drop_betas(fields, *OLD_BETAS)
    if change.one_at_a_time and change.results:
        choice = {"type": "auto", "disable_parallel_tool_use": True}
        if not fields.request.get("tool_choice"):
            fields.put("tool_choice", choice)
        else:
            route = fields.request.library.routes["tool_choice"][0]
            fields.put_at((*route, "disable_parallel_tool_use"), True)
    kinds: dict[ast.AST, set[str]] = defaultdict(set)
    for use in change.uses:
        for node in (use.site.node, *(hop.node for hop in use.value.trail())):
            kinds[node].add(
                use.part.kind or ("tool_use" if len(fields.request.tools) > 1 else NAME)
            )
    shared = {node for node, found in kinds.items() if "tool_use" in found}
    own = [use for use in change.uses if use.part.kind == NAME or use.part.by_position]
    # Another model's calls are not followed far, so any handler may be theirs too.
    is_mixed = any(
        tool.kind.startswith("computer_2")
        for other in fields.sharing.program.requests
        for tool in other.tools
        if not other.is_checked
    )
    shared = set(kinds) if is_mixed else shared
    _dispatch_by_toolset(fields, own, is_mixed)
    _read_action_from_name(fields, own, shared)
    _name_the_toolset(fields, change, own, shared, is_mixed)


def _is_copied(site: Site) -> bool:
    """Whether this goes into a dictionary that stands for the call itself."""
    holders = [n for n in list(site.source.ancestors(site.node))[:2] if isinstance(n, ast.Dict)]
    return any({"id", "name", "input"} <= {getattr(k, "value", 0) for k in h.keys} for h in holders)


def _reads(uses: list[Use], name: str) -> Iterator[Value]:
    """Each place where this field of a call is read, as a value with that place on its trail."""
    for use in uses:
        if use.kind == "read" and use.detail == name and use.part.role == "block":
            yield Value(use.part, *use.site)
        elif use.part.role == name and use.value.thing is use.part:
            yield use.value


def _dispatch_by_toolset(fields: Fields, uses: list[Use], is_mixed: bool) -> None:
    members = {m.site: m for value in _reads(uses, "name") if (m := _member(fields, value, "name"))}
    for site, member in members.items():
        parent, toolset = site.parent, member.sibling("toolset_name")
        operands = [parent.left, *parent.comparators] if isinstance(parent, ast.Compare) else []
        literals = [node.value for node in operands if isinstance(node, ast.Constant)]
        if literals == [NAME] and not is_mixed:
            fields.editor.replace(site, toolset)
        elif literals in ([], [NAME]) and not _is_copied(site):
            needs_parentheses = isinstance(parent, ast.Compare | ast.Attribute | ast.BinOp)
            either = f"{toolset} or {SELF}"
            fields.editor.replace(site, f"({either})" if needs_parentheses else either)


def _read_action_from_name(fields: Fields, uses: list[Use], shared: set[ast.AST]) -> None:
    for use in uses:
        is_whole = use.kind in ("spread", "escape", "iterate") or use.detail == "action"
        if use.part.role != "input" or use.value.thing is not use.part or not is_whole:
            continue
        member = _member(fields, use.value, "input")
        if member is None or _is_copied(member.site):
            raise Unfixable(BY_HAND)
        name, is_shared = member.sibling("name"), member.site.node in shared
        is_direct = (
            use.kind == "read"
            and use.site.node in list(member.site.source.ancestors(member.site.node))[:2]
        )
        toolset = member.sibling("toolset_name")
        if is_direct:
            fields.editor.replace(
                use.site, conditional(use.site, name, toolset, SELF) if is_shared else name
            )
            continue
        whole = member.style.literal({"action": Code(name), None: Code(SELF)})
        if isinstance(member.site.parent, ast.FormattedValue):
            whole = f"dict(action={name}, **{SELF})"
        if is_shared:
            whole = conditional(member.site, whole, toolset, SELF)
        fields.editor.replace(member.site, whole)


def _name_the_toolset(
    fields: Fields, change: UseToolset, uses: list[Use], shared: set[ast.AST], is_mixed: bool
) -> None:
    """Member results, and calls that are copied for replay, must say which toolset they are of."""
    ids = list(_reads(uses, "id"))
    ids += [
        v
        for result in change.results
        if isinstance(result.thing, Mapping)
        for v in result.thing.get("tool_use_id")
    ]
    for value in ids:
        slot = find_slot(value.site)
        if not slot or not (slot.key == "tool_use_id" or _is_copied(value.site)):
            continue
        member = _member(fields, value, "id")
        if is_mixed:  # What the other model is sent must stay as it is.
            _name_if_set(fields, slot, _toolset_code(fields, member, value))
            continue
        toolset: object = NAME
        if len(fields.request.tools) > 1 and (
            not member or member.site.node in shared or member.site != value.site
        ):
            toolset = _toolset_code(fields, member, value)
        slot.add_beside(fields.editor, "toolset_name", toolset)


def _name_if_set(fields: Fields, slot: Slot, toolset: Code) -> None:
    if slot.holder:
        raise Unfixable(f"{BY_HAND}: add `toolset_name` to the results of its calls alone")
    entry = fields.editor.style(slot.value).literal({"toolset_name": NAME})
    fields.editor.add(slot.container, "**", Code(f"({entry} if {toolset} else {{}})"))


def _is_in_reach(expression: Site, place: Site) -> bool:
    """A comprehension's variable ends with the comprehension."""
    loops = [
        node for node in expression.source.ancestors(expression.node) if hasattr(node, "generators")
    ]
    return not loops or loops[0] in place.source.ancestors(place.node)


def _toolset_code(fields: Fields, member: _Member | None, value: Value) -> Code:
    """The toolset's name, in a result that other tools' calls can get too."""
    if member and member.site.scope is value.site.scope and _is_in_reach(member.site, value.site):
        return Code(member.sibling("toolset_name"))
    before = takewhile(lambda hop: not member or hop.site != member.site, value.trail())
    helpers = [hop for hop in before if isinstance(hop.node, ast.arg)]
    around = member.site.source.ancestors(member.site.node) if member else ()
    calls = [node for node in around if isinstance(node, ast.Call)]
    if not member or not calls or len(helpers) != 1:
        raise Unfixable(f"{BY_HAND}: add `toolset_name` to the results of its calls alone")
    name = add_parameter(fields.editor, value.site, "toolset_name", None, "str | None")
    fields.editor.add(member.site.at(calls[0]), name, Code(member.sibling("toolset_name")))
    return name
