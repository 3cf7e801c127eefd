"""Shows progress notes, which now come as thinking blocks, the way that text is shown."""

import ast
import re

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.readers import field_code, type_test
from opus_migrate.codemods.style import SELF, indentation, one_line
from opus_migrate.codemods.thinking import extend_thinking
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.records import Use
from opus_migrate.rules.changes import ShowProgress

BY_HAND = 'set `display` to "updates", and show the thinking blocks that have text'


def show_progress(fields: Fields, change: ShowProgress) -> None:
    request, text = fields.request, change.show.part
    holder = text.parent
    if holder is None or holder.shape.fields.get("type") is None and holder.role != "text_stream":
        raise Unfixable(BY_HAND)
    if holder.role == "text_stream" and text.taken:
        _from_events(fields, text.taken.value.site)
    else:
        reads = [use for use in request.uses("read") if use.part is holder and use.detail == "text"]
        _show_thinking_too(fields, reads)
    if all(display.literal == "omitted" for display in request.displays):
        extend_thinking(fields, change.request_change)


def _from_events(fields: Fields, text_stream: Site) -> None:
    """`text_stream` leaves thinking out, so the loop has to read the events."""
    editor, loop, node = fields.editor, text_stream.parent, text_stream.node
    if not isinstance(loop, ast.For | ast.AsyncFor) or not isinstance(node, ast.Attribute):
        raise Unfixable(BY_HAND)
    style, text = editor.style(text_stream), ast.unparse(loop.target)
    event = editor.name(text_stream, "event", "event", "stream_event")
    editor.replace(text_stream.at(loop.target), event)
    editor.replace(text_stream, text_stream.at(node.value).code)
    lines = [
        f'if {event}.type not in ("text", "thinking"):',
        f"{style.step}continue",
        f'{text} = {event}.text if {event}.type == "text" else {event}.thinking',
    ]
    editor.insert_before(text_stream.at(loop.body[0]), [style.quoted(line) for line in lines])


def _show_thinking_too(fields: Fields, reads: list[Use]) -> None:
    editor = fields.editor
    shown = [use for use in reads if not _is_replay(use.site)]
    for read in shown:
        site, block = read.site, one_line(read.value.site)
        style = editor.style(site.at(site.statement))
        kind = "thinking_delta" if read.part.role == "delta" else "thinking"
        thinking = field_code(style, block, "thinking", read.part.plain)
        test = f"{type_test(style, block, kind, read.part)} and {thinking}"
        child: ast.AST = site.node
        for node in site.source.ancestors(site.node):
            if (
                isinstance(node, ast.ListComp | ast.GeneratorExp)
                and len(node.generators[-1].ifs) == 1
            ):
                is_text = type_test(
                    editor.style(site), block, kind.replace("thinking", "text"), read.part
                )
                either = f"{SELF} if {is_text} else {thinking}"
                editor.replace(site, either if node.elt is site.node else f"({either})")
                return editor.replace(site.at(node.generators[-1].ifs[0]), f"{SELF} or ({test})")
            if (
                isinstance(node, ast.If)
                and child in node.body
                and _picks_text(site.at(node.test), block)
            ):
                prefix = _outer_tests(site.at(node.test), block)
                body = _shown_lines(site, node.body, shown, thinking)
                indent = indentation(site.source, site.source.bounds(node)[0])
                return editor.insert_after(
                    site.at(node.body[-1]), [f"elif {prefix}{test}:", *body], indent
                )
            if (
                isinstance(node, ast.match_case)
                and (pattern := site.at(node.pattern).code)
                and re.search("[tT]ext", pattern)
            ):
                if "Block" in pattern or node.guard:
                    break
                header = f"case {pattern.replace('text', 'thinking')} if {thinking}:"
                indent = indentation(site.source, site.source.bounds(node.pattern)[0])
                return editor.insert_after(
                    site.at(node.body[-1]),
                    [header, *_shown_lines(site, node.body, shown, thinking)],
                    indent,
                )
            if isinstance(node, ast.For | ast.AsyncFor):
                break
            child = node
    raise Unfixable(BY_HAND)


def _picks_text(test: Site, block: str) -> bool:
    return block in test.code and bool(
        re.search(r"""["']text(_delta)?["']|Text(Block|Delta)""", test.code)
    )


def _outer_tests(test: Site, block: str) -> str:
    """The tests ahead of the one for text, such as that the event has a delta at all."""
    parts = (
        test.node.values
        if isinstance(test.node, ast.BoolOp) and isinstance(test.node.op, ast.And)
        else []
    )
    codes = [one_line(test.at(part)) for part in parts]
    return "".join(f"{code} and " for code in codes if block not in code)


def _is_replay(read: Site) -> bool:
    """Whether the text is copied into a block, to be sent back."""
    holder = read.parent
    values = [getattr(value, "value", None) for value in getattr(holder, "values", ())]
    is_appended = "append" in read.at(read.statement).code
    return isinstance(holder, ast.Dict) and "text" in values and is_appended


def _shown_lines(site: Site, body: list[ast.stmt], reads: list[Use], thinking: str) -> list[str]:
    """A copy of the statements that show the text, with the thinking in its place."""
    source = site.source
    text = {read.site.code for read in reads}
    lines, made = [], set[str]()
    header = source.parents[body[0]]
    outer = indentation(source, source.bounds(getattr(header, "pattern", header))[0])
    for statement in body:
        code = source.code(statement)
        names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        own = [read for read in reads if statement in source.ancestors(read.site.node)]
        if not (own or names & made) or _keeps_answer(statement, body):
            continue
        made |= {
            target.id
            for target in getattr(statement, "targets", ())
            if isinstance(target, ast.Name)
        }
        for old in text:
            code = code.replace(old, thinking)
        whole = indentation(source, source.bounds(statement)[0]) + code
        lines += [line.removeprefix(outer) for line in whole.split(source.newline)]
    if not lines:
        raise Unfixable(BY_HAND)
    return lines


def _keeps_answer(statement: ast.stmt, body: list[ast.stmt]) -> bool:
    """Whether this gathers the answer, where another statement beside it does the showing."""

    def gathers(node: ast.stmt) -> bool:
        return isinstance(node, ast.AugAssign) or ".append(" in ast.unparse(node)

    return gathers(statement) and any(
        not gathers(other) and not isinstance(other, ast.Assign) for other in body
    )
