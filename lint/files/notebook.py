"""Jupyter notebooks, read as one module."""

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from opus_migrate.lint.files.json_file import load_json
from opus_migrate.lint.files.magics import MASK, mask_magics, mask_whole
from opus_migrate.lint.files.notebook_cell import CellSource, source_offsets
from opus_migrate.lint.files.python import parse_python
from opus_migrate.lint.files.source import LINE_END, Edit, Position, Source, Span, Unreadable
from opus_migrate.lint.files.text import MAX_PARSED_SIZE, TextSource, check_size

# The blank line lets an insertion after a cell's last line differ from one before the next cell.
_AFTER_CELL = "\n\n"
_UNPARSABLE = re.compile("[\0\ud800-\udfff]")


class Cell(NamedTuple):
    """A code cell that is not empty. It is `text[start:end]`."""

    number: int  # From 1, Markdown cells included.
    start: int
    end: int


def _field(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _code_cells(notebook: Any) -> Iterator[tuple[int, str]]:
    cells = _field(notebook, "cells")
    if _field(notebook, "worksheets") is not None:
        raise Unreadable("it is in notebook format 3: open it in Jupyter and save it again")
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise Unreadable("it is not a notebook: it has no list of cells")
    language = _field(notebook, "metadata", "kernelspec", "language")
    language = language or _field(notebook, "metadata", "language_info", "name") or "python"
    if "python" not in str(language).lower():
        return
    for number, cell in enumerate(cells, 1):
        cell_language = _field(cell, "metadata", "vscode", "languageId") or "python"
        if cell.get("cell_type") != "code" or cell_language != "python":
            continue
        source = cell.get("source", "")
        strings = source if isinstance(source, list) else [source]
        if not all(isinstance(string, str) for string in strings):
            raise Unreadable(f"it is not a notebook: the source of cell {number} is not text")
        if code := "".join(strings):
            yield number, LINE_END.sub("\n", code)


def _parse_cell(code: str) -> tuple[str, ast.Module]:
    try:
        return code, parse_python(code)
    except Unreadable:
        masked = mask_magics(code)
        return masked, parse_python(masked)


class NotebookSource(Source):
    """`text` is the code cells, with "\\n" line ends and with all that is not Python masked."""

    is_python = True

    def __init__(self, path: Path, data: bytes) -> None:
        self._disk = TextSource(path, data)
        super().__init__(path, data, "", self._disk.encoding)
        self.cells: list[Cell] = []
        self.broken_cells: list[tuple[Span, str]] = []  # The line at fault, and the cause.
        self._cell_sources: dict[Cell, CellSource] = {}
        cells = list(_code_cells(load_json(self._disk.text))) if self._disk.text.strip() else []
        check_size(sum(len(code) for _, code in cells), MAX_PARSED_SIZE)
        pieces, start, lines = [], 0, 0
        for number, code in cells:
            try:
                masked, tree = _parse_cell(code)
                self.tree.body += ast.increment_lineno(tree, lines).body
            except Unreadable as error:
                masked = mask_whole(_UNPARSABLE.sub("\N{REPLACEMENT CHARACTER}", code))
                self.broken_cells.append((self._line_span(masked, start, error.row), str(error)))
            self.cells.append(Cell(number, start, start + len(masked)))
            pieces.append(masked + _AFTER_CELL)
            start, lines = start + len(pieces[-1]), lines + pieces[-1].count("\n")
        self.text = "".join(pieces)

    def _line_span(self, masked: str, cell_start: int, row: int) -> Span:
        *before, line = masked.split("\n")[:row]
        end = cell_start + sum(len(earlier) + 1 for earlier in before) + len(line)
        return Span(self, end - len(MASK.sub("", line)), end)

    def cell_at(self, offset: int) -> Cell:
        return self.cells[bisect_right(self.cells, offset, key=lambda cell: cell.start) - 1]

    def position(self, offset: int) -> Position:
        if not self.cells:
            return Position(1, 1)
        cell = self.cell_at(offset)
        on_disk = self._cell_source(cell).offsets[min(offset, cell.end) - cell.start]
        return self._disk.position(on_disk)._replace(cell=cell.number)

    def rewrite(self, edits: Sequence[Edit]) -> bytes:
        """Raises `Unreadable` for an edit that would remove a magic."""
        by_cell: dict[Cell, list[Edit]] = {}
        for start, end, text in edits:
            first, last = self.cell_at(start), self.cell_at(max(start, end - 1))
            for cell in self.cells[self.cells.index(first) : self.cells.index(last) + 1]:
                a, b = (min(max(at, cell.start), cell.end + 1) - cell.start for at in (start, end))
                by_cell.setdefault(cell, []).append(Edit(a, b, text if cell is first else ""))
        # Jupyter writes other scripts as they are; `json.dump` escapes them.
        ascii_only = self._disk.text.isascii()
        return self._disk.rewrite(
            [self._cell_source(cell).json_edit(by_cell[cell], ascii_only) for cell in by_cell]
        )

    @cached_property
    def _source_offsets(self) -> list[int | None]:
        return source_offsets(self._disk.text)

    def _cell_source(self, cell: Cell) -> CellSource:
        if cell not in self._cell_sources:
            offset = self._source_offsets[cell.number - 1]
            assert offset is not None
            code = self.text[cell.start : cell.end]
            self._cell_sources[cell] = CellSource(self._disk.text, offset, code)
        return self._cell_sources[cell]
