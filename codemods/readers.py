"""Makes the readers of a reply pick blocks and deltas by type."""

import ast

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.style import (
    SELF,
    Style,
    as_operand,
    indentation,
    is_pure,
    one_line,
    starts_line,
)
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.tracer.records import Use
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.rules.changes import PickByType, SkipOtherDeltas, UseTextProperty

THINKING_TYPES = ("thinking", "redacted_thinking")
CONVERSE_KEYS = {"text": "text", "tool_use": "toolUse", "thinking": "reasoningContent"}
LIST_NAMES = {"text": "text_blocks", "tool_use": "tool_calls", "thinking": "thoughts", "": "blocks"}


def is_keyed(part: Part) -> bool:
    """Whether blocks say what they are by their key, as in Converse, and not by a `type`."""
    shape = part.shape.items[0] if part.shape.items else part.shape
    return "type" not in shape.fields


def field_code(style: Style, holder: str, name: str, plain: bool) -> str:
    return f"{holder}[{style.literal(name)}]" if plain else f"{holder}.{name}"


def type_test(style: Style, block: str, kind: str, part: Part) -> str:
    """Code that tests a block's kind. The empty kind is anything but thinking."""
    if is_keyed(part):
        return f"{style.literal(CONVERSE_KEYS[kind or 'thinking'])} {'in' if kind else 'not in'} {block}"
    subject = field_code(style, block, "type", part.plain)
    return (
        f"{subject} == {style.literal(kind)}"
        if kind
        else f"{subject} not in {style.literal(THINKING_TYPES)}"
    )


def thinking_test(style: Style, block: str, part: Part) -> str:
    return type_test(style, block, "", part).replace(" not in ", " in ")


def loop_variable(site: Site) -> str:
    """A comprehension's variable may hide a name, but not one that its own code uses."""
    used = {node.id for node in ast.walk(site.node) if isinstance(node, ast.Name)}
    return next(name for name in ("b", "block", "part", "item", "each") if name not in used)


def _content(use: Use) -> Site:
    """The expression for the whole content, inside any `iter()`."""
    match use.value.node:
        case ast.Call(func=ast.Name(id="iter"), args=[inner]):
            return use.value.site.at(inner)
    return use.value.site


def _filtered(fields: Fields, content: Site, code: str, kind: str, part: Part) -> str:
    name = loop_variable(content)
    return f"[{name} for {name} in {code} if {type_test(fields.editor.style(content), name, kind, part)}]"


def pick_by_type(fields: Fields, change: PickByType) -> None:
    taken, editor = change.taken, fields.editor
    content = _content(taken)
    if any(isinstance(node, ast.NamedExpr) for node in ast.walk(content.node)):
        raise Unfixable("pick the block by its type yourself: a filter cannot hold this `:=`")
    if taken.kind == "iterate":
        return _filter_loop(fields, change, content)
    node = taken.site.node
    if isinstance(node, ast.Subscript) and change.index != int(taken.detail):
        editor.replace(taken.site.at(node.slice), str(change.index))
    elif change.index != int(taken.detail) or _unpacks_exactly(taken.site):
        raise Unfixable("pick these blocks by their types: there may be any number of them")
    reader = taken.site.parent
    if (
        change.kind == "thinking"
        and isinstance(reader, ast.Attribute)
        and reader.attr == "thinking"
    ):
        name, style = loop_variable(content), editor.style(content)
        test = type_test(style, name, "thinking", taken.part)  # There may be no such block at all.
        joined = (
            f"{style.literal('')}.join({name}.thinking for {name} in {one_line(content)} if {test})"
        )
        return editor.replace(taken.site.at(reader), joined)
    readers, checks = _same_content(fields, change, content)
    first = _first_statement([*readers, *checks]) if len(readers) + len(checks) > 1 else None
    if first:
        name = editor.name(content, (content.code, change.kind), LIST_NAMES[change.kind])
        editor.insert_before(
            first,
            [f"{name} = {_filtered(fields, content, one_line(content), change.kind, taken.part)}"],
        )
        for site in (*readers, *checks):
            editor.replace(site, name)
        if change.kind:
            _drop_type_check(fields, taken.site)
    elif change.kind and not checks and (field := _field_read(taken.site)):
        # `[b.text for b in ...][0]` reads better than a field after the index.
        name, tail = loop_variable(content), field.code[len(taken.site.code) :]
        made = _filtered(fields, content, as_operand(content), change.kind, taken.part)
        editor.replace(content, made.replace(f"[{name} for", f"[{name}{tail} for", 1))
        editor.replace_span(field.span()._replace(start=taken.site.span().end), "")
    else:
        for site in (content, *checks):
            editor.replace(site, _filtered(fields, site, as_operand(site), change.kind, taken.part))


def _field_read(pick: Site) -> Site | None:
    """The read of a known field that follows an index directly."""
    reader = pick.parent
    name = getattr(reader, "attr", getattr(getattr(reader, "slice", None), "value", None))
    if getattr(reader, "value", None) is not pick.node or name not in ("text", "input", "toolUse"):
        return None
    assert reader is not None
    is_plain = (
        isinstance(pick.node, ast.Subscript) and pick.at(reader).span().start == pick.span().start
    )
    return (
        pick.at(reader) if is_plain and isinstance(getattr(reader, "ctx", None), ast.Load) else None
    )


def _drop_type_check(fields: Fields, pick: Site) -> None:
    """In `blocks and blocks[0].type == "text"`, the filter has made the second test needless."""
    reader, test, both, *_ = *pick.source.ancestors(pick.node), None, None
    is_check = getattr(reader, "attr", "") == "type" and isinstance(test, ast.Compare)
    if is_check and isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
        if (
            isinstance(both, ast.BoolOp)
            and isinstance(both.op, ast.And)
            and test in both.values[1:]
        ):
            start = pick.source.bounds(both.values[both.values.index(test) - 1])[1]
            span = pick.at(test).span()._replace(start=start)
            if (
                "(" not in pick.source.text[start : span.end]
                and ")" not in pick.source.text[start : span.end]
            ):
                fields.editor.replace_span(span, "")


def _unpacks_exactly(site: Site) -> bool:
    targets = getattr(site.parent, "elts", ()) if isinstance(site.node, ast.Name) else ()
    return len([target for target in targets if not isinstance(target, ast.Starred)]) > 1


def _same_content(
    fields: Fields, change: PickByType, content: Site
) -> tuple[list[Site], list[Site]]:
    """The picks of this kind from this content in one scope, and the checks that it is not empty."""

    def is_same(site: Site) -> bool:
        return (
            site.source is content.source
            and site.scope is content.scope
            and site.code == content.code
        )

    picks = [
        _content(use) for use in fields.request.uses("pick") if use.detail == change.taken.detail
    ]
    tests = [use.value.site for use in fields.request.uses("test") if use.part.role == "content"]
    is_mixed = len({use.detail for use in fields.request.uses("pick")}) > 1
    lines = [site.statement.lineno for site in picks if is_same(site)]
    checks = [
        site
        for site in tests
        if is_same(site) and not is_mixed and site.statement.lineno <= max(lines) and _guards(site)
    ]
    return list(dict.fromkeys(filter(is_same, picks))), list(dict.fromkeys(checks))


def _guards(check: Site) -> bool:
    """Whether this is a test of emptiness, and not a count that is printed or stored."""
    parent = check.parent
    if not isinstance(parent, ast.Call):
        return True
    return isinstance(
        check.source.parents[parent], ast.Compare | ast.If | ast.IfExp | ast.BoolOp | ast.UnaryOp
    )


def _first_statement(sites: list[Site]) -> Site | None:
    """The statement before which the filtered list can be made once, for all of these."""
    first = min(sites, key=lambda site: site.span().start)
    source, statement = first.source, first.statement
    block = next(
        b
        for _, b in ast.iter_fields(source.parents[statement])
        if isinstance(b, list) and statement in b
    )
    later = set(block[block.index(statement) :])
    names = {node.id for node in ast.walk(first.node) if isinstance(node, ast.Name)}
    end = max(site.span().end for site in sites)
    is_rebound = any(
        isinstance(node, ast.Name) and node.id in names and isinstance(node.ctx, ast.Store) and source.bounds(statement)[0] <= source.bounds(node)[0] < end
        for node in ast.walk(first.scope)
    )  # fmt: skip
    # The reply itself may be tested first, as in `reply and reply.content`.
    is_optional = any(
        isinstance(n, ast.Name)
        and n.id in names
        and not isinstance(source.parents[n], ast.Attribute | ast.Subscript)
        for n in ast.walk(getattr(statement, "test", statement))
        if not isinstance(first.node, ast.Name)
    )
    if is_rebound or is_optional or not is_pure(first.node) or isinstance(statement, ast.While):
        return None
    site = first.at(statement)
    if not starts_line(site) or site.code.startswith("elif"):
        return None
    cells = {s.span().location.cell for s in sites}
    return (
        site
        if len(cells) == 1 and all(later & {*source.ancestors(s.node)} for s in sites)
        else None
    )


def _filter_loop(fields: Fields, change: PickByType, content: Site) -> None:
    editor, loop = fields.editor, content.parent
    target = getattr(loop, "target", None)
    if not isinstance(target, ast.Name):
        return editor.replace(
            content, _filtered(fields, content, as_operand(content), change.kind, change.taken.part)
        )
    style = editor.style(content)
    test = type_test(style, target.id, change.kind, change.taken.part)
    if isinstance(loop, ast.comprehension):
        if loop.ifs:
            first = content.at(loop.ifs[0])
            return editor.replace(
                first,
                f"{test} and {SELF if isinstance(first.node, ast.Compare) else as_operand(first)}",
            )
        return editor.replace(content, f"{SELF} if {test}")
    assert isinstance(loop, ast.For | ast.AsyncFor)
    skips = (
        test.replace(" not in ", " in ")
        if " not in " in test
        else test.replace(" == ", " != ").replace(" in ", " not in ")
    )
    return editor.insert_before(content.at(loop.body[0]), [f"if {skips}:", f"{style.step}continue"])


def skip_other_deltas(fields: Fields, change: SkipOtherDeltas) -> None:
    use, editor = change.read, fields.editor
    holder, style = use.value.site, fields.editor.style(use.site.at(use.site.statement))
    kind = {"text": "text", "partial_json": "input_json"}.get(use.detail, "tool_use")
    kind += "_delta" if use.part.role == "delta" and not is_keyed(use.part) else ""
    if not is_pure(holder.node):
        raise Unfixable("check the delta's type before you read it")
    child: ast.AST = use.site.node
    for node in use.site.source.ancestors(child):
        if isinstance(node, ast.GeneratorExp | ast.ListComp):
            last = use.site.at((node.generators[-1].ifs or [node.generators[-1].iter])[-1])
            test = type_test(editor.style(last), one_line(holder), kind, use.part)
            is_or = isinstance(last.node, ast.BoolOp) and isinstance(last.node.op, ast.Or)
            return editor.replace(
                last, f"{SELF} {'and' if node.generators[-1].ifs and not is_or else 'if'} {test}"
            )
        if isinstance(node, ast.stmt):
            break
    return _guard_statement(fields, use, type_test(style, one_line(holder), kind, use.part))


def _guard_statement(fields: Fields, use: Use, test: str) -> None:
    """Extend the `if` that picks delta events; else put one around the read and what needs it."""
    editor, source, statement = fields.editor, use.site.source, use.site.statement
    parent = source.parents[statement]
    block = next(b for _, b in ast.iter_fields(parent) if isinstance(b, list) and statement in b)
    if isinstance(parent, ast.If) and parent.body == [statement] and _has_no_else(parent):
        first = use.site.at(parent.test)
        is_or = isinstance(first.node, ast.BoolOp) and isinstance(first.node.op, ast.Or)
        return editor.replace(first, f"({SELF}) and {test}" if is_or else f"{SELF} and {test}")
    made = {
        n.id
        for n in ast.walk(statement)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    code = use.site.code
    rest = block[block.index(statement) :]
    needs = [
        s
        for s in rest
        if code in source.code(s) or made & {getattr(n, "id", "") for n in ast.walk(s)}
    ]
    earlier = block[: block.index(statement)]
    if any(code in source.code(s) for s in earlier):
        return None  # The first read's test covers this one.
    if not starts_line(use.site.at(statement)) or '"""' in source.code(needs[-1]):
        raise Unfixable("check the delta's type before you read it")
    start, end = source.bounds(statement)[0], source.bounds(needs[-1])[1]
    step = editor.style(use.site).step
    lines = source.text[start:end].split(source.newline)
    body = source.newline.join(
        [lines[0], *(step + line if line.strip() else line for line in lines[1:])]
    )
    header = f"if {test}:{source.newline}{indentation(source, start)}{step}"
    return editor.replace_span(Span(source, start, end), header + body)


def _has_no_else(node: ast.If) -> bool:
    while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
        node = node.orelse[0]
    return not node.orelse


def use_text_property(fields: Fields, change: UseTextProperty) -> None:
    site = change.read.site
    if not isinstance(site.node, ast.Attribute):
        raise Unfixable("read the message's `text` instead")
    request = fields.request
    is_method = not (
        request.allows("langchain-core", "1.0") and request.allows(request.library.package, "1.0")
    )
    end = site.span().end
    fields.editor.replace_span(
        Span(site.source, end - len("content"), end), "text()" if is_method else "text"
    )
