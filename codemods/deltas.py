"""Makes the reader of a stream check each delta's type, and keep the thinking ones."""

import ast
from functools import reduce

from opus_migrate.codemods.block_tests import THINKING_TYPES, field_code, is_keyed, type_test
from opus_migrate.codemods.editor import Conflict
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.style import SELF, indentation, is_pure, one_line, starts_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.tracer.records import Use
from opus_migrate.rules.changes import ReplaceIndexTest, SkipOtherDeltas

BY_HAND = "check the delta's type before you read it"


def skip_other_deltas(fields: Fields, change: SkipOtherDeltas) -> None:
    use, editor = change.read, fields.editor
    holder, statement = use.value.site, use.site.at(use.site.statement)
    kind = {"text": "text", "partial_json": "input_json"}.get(use.detail, "tool_use")
    kind += "_delta" if use.part.role == "delta" and not is_keyed(use.part) else ""
    if any(
        other.part.role == "index" and other.detail == "0"
        for other in fields.request.uses("compare")
    ):
        raise Conflict  # Replacing that test may be enough.
    if not is_pure(holder.node):
        raise Unfixable(BY_HAND)
    loops = (n for n in use.site.source.ancestors(use.site.node) if hasattr(n, "generators"))
    match next(loops, None):
        case ast.GeneratorExp(generators=[*_, clause]) | ast.ListComp(generators=[*_, clause]):
            last = use.site.at((clause.ifs or [clause.iter])[-1])
            test = type_test(editor.style(last), one_line(holder), kind, use.part)
            editor.replace(last, _with_test(last, test) if clause.ifs else f"{SELF} if {test}")
        case _:
            test = type_test(editor.style(statement), one_line(holder), kind, use.part)
            _guard_statement(fields, use.site, test)


def replace_index_test(fields: Fields, change: ReplaceIndexTest) -> None:
    """`event.index == 0` meant the text."""
    use, style = change.test, fields.editor.style(change.test.site)
    event = getattr(use.value.node, "value", None)
    if not isinstance(use.site.node, ast.Compare) or not event:
        raise Unfixable(BY_HAND)
    delta = field_code(style, one_line(use.site.at(event)), "delta", use.part.plain)
    subject, is_other = field_code(style, delta, "type", use.part.plain), "!=" in use.site.code
    fields.editor.replace(
        use.site, f"{subject} {'!=' if is_other else '=='} {style.literal('text_delta')}"
    )


def collect_thinking(fields: Fields, events: Use, needed_at: Site) -> str:
    """Make a loop over events put the thinking blocks together, and give the name of their list."""
    site, editor = events.value.site, fields.editor
    loop = site.parent
    is_near = site.source is needed_at.source and site.scope is needed_at.scope
    # The list must exist whenever the turn is made.
    apart = set(site.source.ancestors(site.outer.node)) - set(
        needed_at.source.ancestors(needed_at.node)
    )
    is_near = is_near and all(isinstance(node, ast.With | ast.AsyncWith) for node in apart)
    kinds = {shape.fields.get("type") for shape in events.part.shape.items}
    if not (
        isinstance(loop, ast.For | ast.AsyncFor) and is_near and "content_block_start" in kinds
    ):
        raise Unfixable("collect the stream's thinking blocks, and send them back with the turn")
    style, plain, event = editor.style(site.outer), events.part.plain, ast.unparse(loop.target)
    blocks = editor.name(site, loop, "thinking_blocks")

    def read(*names: str) -> str:
        return reduce(lambda holder, name: field_code(style, holder, name, plain), names, event)

    def is_delta(kind: str) -> str:
        is_any = f'{read("type")} == "content_block_delta"'
        return f'elif {is_any} and {read("delta", "type")} == "{kind}_delta":'

    block = f"dict({read('content_block')})" if plain else f"{read('content_block')}.to_dict()"
    is_thinking = f"{read('content_block', 'type')} in {style.literal(THINKING_TYPES)}"
    lines = [
        f'if {read("type")} == "content_block_start" and {is_thinking}:',
        f"{style.step}{blocks}.append({block})",
        is_delta("thinking"),
        f'{style.step}{blocks}[-1]["thinking"] += {read("delta", "thinking")}',
        is_delta("signature"),
        f'{style.step}{blocks}[-1]["signature"] = {read("delta", "signature")}',
    ]
    editor.insert_before(site.outer, [f"{blocks} = []"])
    editor.insert_before(site.at(loop.body[0]), [style.quoted(line) for line in lines])
    return blocks


def _with_test(old: Site, test: str) -> str:
    is_either = isinstance(old.node, ast.BoolOp) and isinstance(old.node.op, ast.Or)
    return f"({SELF}) and {test}" if is_either else f"{SELF} and {test}"


def _guard_statement(fields: Fields, read: Site, test: str) -> None:
    """Extend the `if` that picks delta events; else put one around the read and what needs it."""
    source, statement = read.source, read.at(read.statement)
    block = [read.at(node) for node in statement.block]
    index = block.index(statement)
    if any(read.code in earlier.code for earlier in block[:index]):
        return  # The first read's test covers this one.
    made = {name.code for name in statement.find(ast.Name) if name.is_store}
    last = [later for later in block[index:] if read.code in later.code or made & later.names][-1]
    parent = statement.parent
    is_whole_body = (
        isinstance(parent, ast.If)
        and statement.block is parent.body
        and (index, last) == (0, block[-1])
    )
    if is_whole_body and isinstance(parent, ast.If) and _has_no_else(parent):
        fields.editor.replace(read.at(parent.test), _with_test(read.at(parent.test), test))
        return
    code = source.text[statement.start : last.end]
    if not starts_line(statement) or '"""' in code or code.startswith("elif"):
        raise Unfixable(BY_HAND)
    step = fields.editor.style(statement).step
    lines = (indentation(source, statement.start) + code).split(source.newline)
    body = [step + line if line.strip() else line for line in lines]
    guarded = source.newline.join([f"if {test}:", *body])
    fields.editor.replace_span(Span(source, statement.start, last.end), guarded)


def _has_no_else(node: ast.If) -> bool:
    while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
        node = node.orelse[0]
    return not node.orelse
