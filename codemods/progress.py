"""Shows progress notes, which now come as thinking blocks, the way that text is shown."""

import ast
import re

from opus_migrate.codemods.block_tests import field_code, is_keyed, type_test
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.style import SELF, indentation, one_line
from opus_migrate.codemods.thinking import extend_thinking
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.records import Use
from opus_migrate.rules.changes import ShowProgress

BY_HAND = 'set `display` to "updates", and show the thinking blocks that have text'
NAMES_TEXT = re.compile(r"""["']text(_delta)?["']|Text(Block|Delta|Event)""")


def show_progress(fields: Fields, change: ShowProgress) -> None:
    request, text = fields.request, change.show.part
    holder = text.parent
    if holder and holder.role == "text_stream" and text.taken:
        _read_events(fields, text.taken.value.site)
    elif holder and not is_keyed(holder):
        reads = [use for use in request.uses("read") if use.part is holder and use.detail == "text"]
        reads = [use for use in reads if not _is_replay(use.site)]
        if not any(_Twin(fields, read, reads).write() for read in reads):
            raise Unfixable(BY_HAND)
    else:
        raise Unfixable(BY_HAND)
    if all(display.literal == "omitted" for display in request.displays):
        extend_thinking(fields, change.request_change)


def _read_events(fields: Fields, text_stream: Site) -> None:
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


def _is_replay(read: Site) -> bool:
    """Whether the text is copied into a block, to be sent back."""
    values = [getattr(value, "value", None) for value in getattr(read.parent, "values", ())]
    return "text" in values and ".append(" in read.at(read.statement).code


def _gathers(statement: Site) -> bool:
    return isinstance(statement.node, ast.AugAssign) or ".append(" in statement.code


class _Twin:
    """The code that does for a thinking block what the code around a read does for text."""

    def __init__(self, fields: Fields, read: Use, reads: list[Use]) -> None:
        self.editor, self.site, self.reads = fields.editor, read.site, [use.site for use in reads]
        self.block = one_line(read.value.site)
        self.style = style = fields.editor.style(read.site.at(read.site.statement))
        suffix = "_delta" * (read.part.role == "delta")
        self.thinking = field_code(style, self.block, "thinking", read.part.plain)
        self.is_text = type_test(
            fields.editor.style(read.site), self.block, f"text{suffix}", read.part
        )
        self.test = (
            f"{type_test(style, self.block, f'thinking{suffix}', read.part)} and {self.thinking}"
        )

    def write(self) -> bool:
        inner = self.site
        for node in self.site.source.ancestors(self.site.node):
            outer = self.site.at(node)
            match node:
                case (
                    ast.ListComp(generators=[*_, clause])
                    | ast.GeneratorExp(generators=[*_, clause])
                ):
                    return len(clause.ifs) == 1 and self._in_comprehension(
                        outer.at(clause.ifs[0]), inner
                    )
                case ast.If(test=test, body=body) if inner.node in body and self._picks_text(
                    outer.at(test)
                ):
                    return self._after(
                        outer, f"elif {self._outer_tests(outer.at(test))}{self.test}:", body
                    )
                case ast.match_case(pattern=pattern, guard=None, body=body) if re.search(
                    "[tT]ext", outer.at(pattern).code
                ):
                    twin = outer.at(pattern).code.replace("text", "thinking")
                    header = (
                        f"case _ if {self.test}:"
                        if "Text" in twin
                        else f"case {twin} if {self.thinking}:"
                    )
                    return self._after(outer.at(pattern), header, body)
                case ast.For(body=body) | ast.AsyncFor(body=body):
                    return self._before_skip([outer.at(statement) for statement in body])
            inner = outer
        return False

    def _picks_text(self, test: Site) -> bool:
        return self.block in test.code and bool(NAMES_TEXT.search(test.code))

    def _outer_tests(self, test: Site) -> str:
        """The tests ahead of the one for text, such as that the event has a delta at all."""
        is_both = isinstance(test.node, ast.BoolOp) and isinstance(test.node.op, ast.And)
        codes = [one_line(test.at(part)) for part in getattr(test.node, "values", ()) if is_both]
        return "".join(f"{code} and " for code in codes if self.block not in code)

    def _in_comprehension(self, condition: Site, element: Site) -> bool:
        either = f"{SELF} if {self.is_text} else {self.thinking}"
        self.editor.replace(self.site, either if element == self.site else f"({either})")
        self.editor.replace(condition, f"{SELF} or ({self.test})")
        return True

    def _after(self, header: Site, new_header: str, body: list[ast.stmt]) -> bool:
        lines = self._shown([header.at(statement) for statement in body])
        indent = indentation(header.source, header.start)
        self.editor.insert_after(header.at(body[-1]), [new_header, *lines], indent)
        return True

    def _before_skip(self, body: list[Site]) -> bool:
        """The loop goes on to the next block where this one is not text."""
        for index, statement in enumerate(body):
            match statement.node:
                case ast.If(test=test, body=[ast.Continue()]) if self._picks_text(
                    statement.at(test)
                ):
                    self.editor.insert_before(
                        statement, [f"if {self.test}:", *self._shown(body[index + 1 :])]
                    )
                    return True
        return False

    def _shown(self, body: list[Site]) -> list[str]:
        """A copy of the statements that show the text, with the thinking in its place."""
        shows_here = any(not (_gathers(s) or isinstance(s.node, ast.Assign)) for s in body)
        lines, made = [], set[str]()
        for statement in body:
            reads = [read for read in self.reads if statement.start <= read.start < statement.end]
            # What only gathers the answer is left out, if something beside it does the showing.
            if (reads or made & statement.names) and not (shows_here and _gathers(statement)):
                made |= {name.code for name in statement.find(ast.Name) if name.is_store}
                code, indent = statement.code, indentation(statement.source, statement.start)
                for read in reads:
                    # An f-string has quotes of its own.
                    style = self.editor.style(read)
                    holder = one_line(read.at(getattr(read.node, "value", read.node)))
                    is_key = isinstance(read.node, ast.Subscript)
                    own_read = (
                        field_code(style, holder, "thinking", True) if is_key else self.thinking
                    )
                    code = code.replace(read.code, own_read)
                own = code.split(statement.source.newline)
                lines += [self.style.step + line.removeprefix(indent) for line in own]
        if not lines:
            raise Unfixable(BY_HAND)
        return lines
