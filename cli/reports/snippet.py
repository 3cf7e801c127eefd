"""Draws the code of a span, with a gutter, an underline and a label."""

from rich.cells import cell_len
from rich.text import Text

from opus_migrate.lint.files.source import Span
from opus_migrate.reports.terminal import Terminal
from opus_migrate.reports.text import printable

GUTTER_STYLE = "bold blue"
MOST_LINES = 4  # Of a longer span, the middle is left out.
WIDEST = 160  # In a pipe. Minified JSON is one line.
CUT = "..."


def gutter(width: int, row: object = "", mark: str = "|") -> Text:
    return Text.assemble((f"{row:>{width}} {mark}", GUTTER_STYLE))


def gutter_width(spans: list[Span]) -> int:
    return max(2, *(len(str(span.end_location.row)) for span in spans))


def draw(terminal: Terminal, span: Span, width: int, mark: str, style: str) -> list[Text]:
    source = span.source
    label = Text.assemble((printable(span.label), style))
    margin = gutter(width) + " "
    if not source.text or (source.is_secret and span.start == span.end):
        return terminal.hang(margin, label, margin) if label else []
    first = source.line_at(span.start)
    last = source.line_at(max(span.start, span.end - 1))
    numbers = list(range(first, last + 1))
    if len(numbers) > MOST_LINES:
        numbers = [first, first + 1, last]
    room = (terminal.columns or WIDEST) - margin.cell_len
    lines, start, length = [], 0, 0
    for index, number in enumerate(numbers):
        if index and number != numbers[index - 1] + 1:
            lines.append(gutter(width, mark=":"))
        before, inside, after = _fit(*_split(span, number), room)
        row = source.position(max(span.start, source.line_starts[number - 1])).row
        code = Text.assemble(" ", before, (inside, "" if first == last else style), after)
        code.rstrip()
        lines.append(gutter(width, row) + code)
        # A span over several lines is underlined from its leftmost to its rightmost character.
        left, right = cell_len(before), cell_len(before + inside)
        if not index:
            start, length = left, right - left
        elif inside:
            start, length = min(start, left), max(start + length, right) - min(start, left)
    underline = margin + Text.assemble(" " * start, (mark * max(length, 1), style))
    if not label:
        return [*lines, underline]
    if terminal.columns is None or underline.cell_len + 1 + label.cell_len <= terminal.columns:
        return [*lines, underline + " " + label]
    below = margin + " " * max(0, min(start, room - label.cell_len))
    return [*lines, underline, *terminal.hang(below, label, below)]


def _split(span: Span, number: int) -> tuple[str, str, str]:
    """One line's text before, inside and after the span, safe to print."""
    source = span.source
    line, offset = source.line(number), source.line_starts[number - 1]
    indent = len(line) - len(line.lstrip())
    start = span.start - offset if span.start >= offset else indent
    end = max(start, span.end - offset)
    if source.is_secret:
        return CUT if start else "", _shown(line[start:end]), ""
    # Prefixes of the line are escaped whole, because an escape can depend on what precedes it.
    whole, left, right = _shown(line), len(_shown(line[:start])), len(_shown(line[:end]))
    return whole[:left], whole[left:right], whole[right:]


def _shown(code: str) -> str:
    return printable(code.replace("\t", "    "))


def _fit(before: str, inside: str, after: str, room: int) -> tuple[str, str, str]:
    """Cut a long line down to the part around the span."""
    if cell_len(before + inside + after) <= room:
        return before, inside, after
    ending = len(CUT) if after else 0
    lead = max(room - cell_len(inside) - ending, min(room // 4, 12))
    before = _shorten(before[::-1], lead)[::-1]
    room -= cell_len(before)
    if cell_len(inside) + ending > room:
        return before, _shorten(inside + after, room), ""
    return before, inside, _shorten(after, room - cell_len(inside))


def _shorten(text: str, cells: int) -> str:
    if cell_len(text) <= cells:
        return text
    kept = text[: max(0, cells - len(CUT))]
    while kept and cell_len(kept) + len(CUT) > cells:
        kept = kept[:-1]
    return kept + CUT
