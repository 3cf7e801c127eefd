"""Python modules."""

import ast
import codecs
import sys
import tokenize
import warnings
from contextlib import suppress
from pathlib import Path

from opus_migrate.lint.files.outline import Body, split
from opus_migrate.lint.files.source import LINE_END, Function, Source, Unreadable
from opus_migrate.lint.files.text import MAX_PARSED_SIZE, check_size, decode

OUTLINE_SIZE = 10_000  # In a larger file, a function is parsed when it is first needed.
_ENCODING_CURE = "save it as UTF-8, or name its encoding in a `# coding:` line"


def parse_python(text: str) -> ast.Module:
    if (nul := text.find("\0")) >= 0:
        raise Unreadable("it contains a NUL byte", len(LINE_END.findall(text, 0, nul)) + 1)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        raise Unreadable(_syntax_cause(error), error.lineno or 1) from None
    except (RecursionError, MemoryError):
        raise Unreadable("it is nested too deeply for Python to parse") from None
    except UnicodeEncodeError:
        raise Unreadable("it contains half of a surrogate pair") from None


def _syntax_cause(error: SyntaxError) -> str:
    if isinstance(error, IndentationError) or error.msg.startswith("too many"):
        return f"syntax error: {error.msg}"
    # The parser cannot tell a mistake from syntax that a later Python added.
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return (
        f"syntax error: {error.msg} (if it is written for a Python newer than {version}, "
        "run opus-migrate on that Python)"
    )


class PythonSource(Source):
    is_python = True

    def __init__(self, path: Path, data: bytes) -> None:
        check_size(len(data), MAX_PARSED_SIZE)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Unreadable("it is UTF-16, which Python cannot run: save it as UTF-8")
        try:
            encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
            text = decode(data, encoding, _ENCODING_CURE)
        except (SyntaxError, LookupError) as error:
            raise Unreadable(f"{error}: {_ENCODING_CURE}") from None
        super().__init__(path, data, text, encoding)
        self._unparsed: dict[int, Body] = {}
        if len(text) > OUTLINE_SIZE and "\r" not in text:
            outline, bodies = split(text)
            with suppress(Unreadable):
                self.outline, self._unparsed = parse_python(outline), bodies
        if not self._unparsed:
            self.tree = parse_python(text)

    def body(self, function: Function) -> list[ast.stmt]:
        is_blank = self._unparsed and _is_stand_in(function)
        if is_blank and (body := self._unparsed.pop(function.end_lineno or 0, None)):
            try:
                opening = "\n" * (body.first_line - 1) + "if 1:"
                [block] = parse_python(opening + self.text[body.start : body.end]).body
                assert isinstance(block, ast.If)
                function.body = block.body
            except Unreadable as error:
                self.fault = error
        return function.body

    def complete(self) -> None:
        for node in list(ast.walk(self.outline)) if self._unparsed else ():
            if isinstance(node, Function):
                self.body(node)


def _is_stand_in(function: Function) -> bool:
    match function.body:
        case [ast.Expr(ast.Constant(0))]:
            return True
    return False
