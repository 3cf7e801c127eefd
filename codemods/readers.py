"""Makes the readers of a reply pick its blocks by type."""

import ast
import re
from itertools import islice

from opus_migrate.codemods.block_tests import THINKING_TYPES, is_keyed, loop_variable, type_test
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.style import (
    SELF,
    as_operand,
    indentation,
    is_pure,
    one_line,
    starts_line,
)
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.tracer.records import Use
from opus_migrate.rules.changes import PickByType, UseTextProperty
from opus_migrate.rules.opm202_first_block_text import TEXT_OR_STRING

LIST_NAMES = {"text": "text_blocks", "tool_use": "tool_calls", "thinking": "thoughts", "": "blocks"}
OWN_FIELDS = ("text", "input", "toolUse", "thinking")


def _content(use: Use) -> Site:
    """The expression for the whole content: inside any `iter()`, and outside a general helper."""
    site = use.value.site
    match site.node:
        case ast.Call(func=ast.Name(id="iter"), args=[inner]):
            return site.at(inner)
        case ast.Subscript(value=inner, slice=ast.Slice(lower=None)):
            return site.at(inner)
        case ast.Subscript(slice=ast.Slice()):
            raise Unfixable("pick the block by its type: this slice counts on their order")
    given = [hop.via for hop in use.value.trail() if isinstance(hop.node, ast.arg) and hop.via]
    knows_blocks = not given or re.search(
        r"text|input|type|block|content", site.at(site.scope).code
    )
    return site if knows_blocks else given[0].site


def _filter(fields: Fields, change: PickByType, site: Site, code: str, field: str = "") -> str:
    """The inside of a comprehension over the wanted blocks."""
    name = loop_variable(site)
    test = type_test(fields.editor.style(site), name, change.kind, change.taken.part)
    return f"{name}{field} for {name} in {code} if {test}"


def pick_by_type(fields: Fields, change: PickByType) -> None:
    taken, editor = change.taken, fields.editor
    content = _content(taken)
    if any(isinstance(node, ast.NamedExpr) for node in ast.walk(content.node)):
        raise Unfixable("pick the block by its type yourself: a filter cannot hold this `:=`")
    if taken.kind == "iterate":
        _filter_loop(fields, change, content)
        return
    pick, reader = taken.site, _field_read(taken.site)
    if content.code.endswith("[{}])"):  # A fallback for a body with no content.
        name, style = loop_variable(content), editor.style(content)
        test = f"{name}.get({style.literal('type')}) not in {style.literal(THINKING_TYPES)}"
        test = type_test(style, name, "", taken.part) if is_keyed(taken.part) else test
        editor.replace(content, f"[{name} for {name} in {SELF} if {test}]")
        return
    field = reader.code[len(pick.code) :] if reader and change.kind else ""
    if reader and field and change.kind == "thinking":  # There may be no such block at all.
        nothing = editor.style(content).literal("")
        editor.replace(
            reader, f"{nothing}.join({_filter(fields, change, content, one_line(content), field)})"
        )
        return
    _renumber(fields, change)
    picks, checks = _same_content(fields, change, content)
    if len(picks + checks) > 1 and (first := _common_start(picks + checks)):
        name = editor.name(content, (content.code, change.kind), LIST_NAMES[change.kind])
        editor.insert_before(
            first, [f"{name} = [{_filter(fields, change, content, one_line(content))}]"]
        )
        for site in picks + checks:
            editor.replace(site, name)
        if change.kind:
            _drop_type_check(fields, pick)
        return
    for site in checks:
        editor.replace(site, f"[{_filter(fields, change, site, as_operand(site))}]")
    if call := _chained_request(fields, content):
        _read_on_next_line(fields, change, call, content, field)
    else:
        editor.replace(content, f"[{_filter(fields, change, content, as_operand(content), field)}]")
    if reader and field:
        editor.replace_span(Span(pick.source, pick.end, reader.end), "")


def _chained_request(fields: Fields, content: Site) -> Site | None:
    """The call in `return create(...).content[0]`, or in such an assignment to a name."""
    call, statement = fields.request.site, content.at(content.statement)
    if getattr(content.node, "value", None) is not call.node or not starts_line(statement):
        return None
    head = call.source.text[statement.start : call.start]
    is_first = re.fullmatch(r"return |\w+ = ", head) and not isinstance(content.scope, ast.ClassDef)
    is_chosen = any(isinstance(node, ast.IfExp) for node in call.source.ancestors(call.node))
    return call if is_first and not is_chosen else None


def _read_on_next_line(
    fields: Fields, change: PickByType, call: Site, content: Site, field: str
) -> None:
    source, start = call.source, call.at(call.statement).start
    name = fields.editor.name(call, call.node, "response", "reply")
    blocks = _filter(fields, change, content, name + source.text[call.end : content.end], field)
    line = source.newline + indentation(source, start) + source.text[start : call.start]
    fields.editor.replace_span(Span(source, start, call.start), f"{name} = ")
    fields.editor.replace_span(Span(source, call.end, content.end), f"{line}[{blocks}]")


def _renumber(fields: Fields, change: PickByType) -> None:
    pick = change.taken.site
    targets = getattr(pick.parent, "elts", ()) if isinstance(pick.node, ast.Name) else ()
    is_moved = change.position != int(change.taken.detail)
    if is_moved and isinstance(pick.node, ast.Subscript):
        fields.editor.replace(pick.at(pick.node.slice), str(change.position))
    elif is_moved or sum(not isinstance(target, ast.Starred) for target in targets) > 1:
        raise Unfixable("pick these blocks by their types: there may be any number of them")


def _field_read(pick: Site) -> Site | None:
    """The read of a block's own field, straight after the index."""
    match pick.parent:
        case (
            ast.Attribute(value=ast.Subscript() as held, attr=name, ctx=ast.Load())
            | ast.Subscript(value=ast.Subscript() as held, slice=ast.Constant(name), ctx=ast.Load())
        ) if held is pick.node and name in OWN_FIELDS and pick.outer.start == pick.start:
            return pick.outer
    return None


def _drop_type_check(fields: Fields, pick: Site) -> None:
    """In `blocks and blocks[0].type == "text"`, the filter has made the second test needless."""
    match list(pick.source.ancestors(pick.node)):
        case [
            ast.Attribute(attr="type"),
            ast.Compare(ops=[ast.Eq()]) as test,
            ast.BoolOp(op=ast.And(), values=values),
            *_,
        ] if test is not values[0]:
            span = Span(pick.source, pick.at(values[values.index(test) - 1]).end, pick.at(test).end)
            if not {"(", ")"} & set(pick.source.text[span.start : span.end]):
                fields.editor.replace_span(span, "")


def _same_content(
    fields: Fields, change: PickByType, content: Site
) -> tuple[list[Site], list[Site]]:
    """The picks at this index in one scope, and the checks before them that there is a block."""

    def same(sites: list[Site]) -> list[Site]:
        near = (site for site in sites if site.scope is content.scope)
        return list(dict.fromkeys(site for site in near if site.code == content.code))

    uses = fields.request.uses("pick")
    picks = same([_content(use) for use in uses if use.detail == change.taken.detail])
    if len({use.detail for use in uses}) > 1:
        return picks, []
    last = max(pick.statement.lineno for pick in picks)
    tests = same([u.value.site for u in fields.request.uses("test") if u.part.role == "content"])
    return picks, [test for test in tests if test.statement.lineno <= last and _guards(test)]


def _guards(check: Site) -> bool:
    """Whether this is a test of emptiness, and not a count that is printed or stored."""
    tests = (ast.Compare, ast.If, ast.IfExp, ast.BoolOp, ast.UnaryOp)
    return not isinstance(check.parent, ast.Call) or isinstance(check.outer.parent, tests)


def _common_start(sites: list[Site]) -> Site | None:
    """The statement before which the filtered list can be made once, for all of these."""
    first, end = min(sites, key=lambda site: site.start), max(site.end for site in sites)
    statement = first.at(first.statement)
    if isinstance(statement.node, ast.While) or statement.code.startswith("elif"):
        return None
    later = set(statement.block[statement.block.index(first.statement) :])
    reaches_all = all(later.intersection(site.source.ancestors(site.node)) for site in sites)
    is_rebound = any(statement.start <= store.start < end for store in first.stores())
    head = first.at(getattr(statement.node, "test", statement.node))
    # The reply itself may be tested first, as in `reply and reply.content`.
    may_be_none = not isinstance(first.node, ast.Name) and any(
        name.code in first.names and not isinstance(name.parent, ast.Attribute | ast.Subscript)
        for name in head.find(ast.Name)
    )
    in_one_cell = len({site.span().location.cell for site in sites}) == 1
    is_safe = reaches_all and in_one_cell and not (is_rebound or may_be_none)
    return statement if is_safe and is_pure(first.node) and starts_line(statement) else None


def _filter_loop(fields: Fields, change: PickByType, content: Site) -> None:
    editor, loop, style = fields.editor, content.parent, fields.editor.style(content)
    match loop:
        case ast.comprehension(target=ast.Name(block), ifs=ifs):
            test = type_test(style, block, change.kind, change.taken.part)
            if not ifs:
                editor.replace(content, f"{SELF} if {test}")
            else:
                old = SELF if isinstance(ifs[0], ast.Compare) else as_operand(content.at(ifs[0]))
                editor.replace(content.at(ifs[0]), f"{test} and {old}")
        case ast.For(target=ast.Name(block), body=[top, *_]) if starts_line(content.at(top)):
            skips = type_test(style, block, change.kind, change.taken.part, negated=True)
            editor.insert_before(content.at(top), [f"if {skips}:", f"{style.step}continue"])
        case _:
            # Whatever counts the blocks has to count the same ones.
            counts = [
                use.value.site
                for use in fields.request.uses("test")
                if use.site.code.startswith("len(")
            ]
            for site in {
                content,
                *(c for c in counts if (c.scope, c.code) == (content.scope, content.code)),
            }:
                editor.replace(site, f"[{_filter(fields, change, site, as_operand(site))}]")


def use_text_property(fields: Fields, change: UseTextProperty) -> None:
    site, request = change.read.site, fields.request
    if not isinstance(site.node, ast.Attribute):
        raise Unfixable("read the message's `text` instead")
    packages = ("langchain-core", request.library.package)
    is_property = all(request.allows(package, "1.0") for package in packages)
    text, content = "text" if is_property else "text()", ast.unparse(site.node)
    either = TEXT_OR_STRING.format(content)
    for node in islice(site.source.ancestors(site.node), 2):
        if isinstance(node, ast.IfExp) and ast.unparse(node) == either:
            return fields.editor.replace(site.at(node), site.code.removesuffix("content") + text)
    return fields.editor.replace_span(Span(site.source, site.end - len("content"), site.end), text)
