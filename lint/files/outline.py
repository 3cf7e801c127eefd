"""Splits a large module into an outline and function bodies, which are parsed only if needed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

COMMENT_OR_STRING = (
    r"""#.*|"{3}[^"\\]*(?:(?:\\[\s\S]|"(?!""))[^"\\]*)*"{3}|'{3}[\s\S]*?'{3}"""
    r"""|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'"""
)
# A function or method whose body starts on a line of its own, and that body.
_FUNCTION = (
    r"\n((?:    )?)(?:async )?def \w+\((?:[^\n]*\)[^\n#]*:|\n(?:\1    [^\n]*\n|\n)*\1\)[^\n#]*:)"
    r"((?:\n+\1    [^\n]*)+)(?=\n+(?:\1)?[@\w]|\n*\Z)"
)


class Body(NamedTuple):
    first_line: int
    start: int
    end: int


def _long_strings(text: str) -> Iterator[tuple[int, int]]:
    found = (match for match in re.finditer(COMMENT_OR_STRING, text) if "\n" in match[0])
    yield from (match.span() for match in found)
    yield len(text) + 1, len(text) + 1


def split(text: str) -> tuple[str, dict[int, Body]]:
    """The module with each plain body left blank, and those bodies by their last line.

    Every line keeps its number, and a body's stand-in ends where the body did.
    """
    pieces, bodies, done, line = [], {}, 0, 1
    strings = _long_strings(text)
    string = next(strings)
    for match in re.finditer(_FUNCTION, text):
        start, end = match.span(2)
        is_in_string = False
        for edge in (match.start() + 1, end):
            while string[1] <= edge:
                string = next(strings)
            is_in_string |= string[0] < edge
        last = match[2].rpartition("\n")[2]
        if is_in_string or "#" in last or last.endswith("\\"):
            continue
        line += text.count("\n", done, start)
        count, indent = match[2].count("\n"), match[1] + "    "
        stand_in = "0" * (len(last.rstrip().encode()) - len(indent))
        if stand_in:
            pieces += [text[done:start], "\n" * count, indent, stand_in]
            bodies[line + count] = Body(line, start, end)
        else:
            pieces.append(text[done:end])
        done, line = end, line + count
    return "".join([*pieces, text[done:]]), bodies
