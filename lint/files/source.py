"""A file as the analysis sees it: text, a syntax tree, and the way back to the bytes on disk."""

import ast
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
LINE_END = re.compile(r"\r\n|\r|\n")


class Unreadable(Exception):
    """A file cannot be analysed. The message names the cause."""

    def __init__(self, cause: str, row: int = 1) -> None:
        super().__init__(cause)
        self.row = row


class Position(NamedTuple):
    """A place in the file on disk. Rows and columns count characters from 1."""

    row: int
    column: int
    cell: int | None = None


class Edit(NamedTuple):
    """Replaces `Source.text[start:end]`."""

    start: int
    end: int
    text: str


def splice(text: str, edits: Sequence[Edit]) -> str:
    """Apply edits that do not overlap. Insertions at one place keep their order."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join([*pieces, text[done:]])


class Source:
    """A text file. Subclasses parse it; data files become `ast` literals, so one tracer reads all.

    `text` keeps the file's line ends. It is the decoded file, except in a notebook.
    """

    is_python = False
    is_secret = False  # No report may quote more of it than a finding's own span.

    def __init__(self, path: Path, data: bytes, text: str, encoding: str) -> None:
        self.path, self.data, self.text, self.encoding = path, data, text, encoding
        self.outline = ast.Module([], [])  # The tree, perhaps with function bodies still to come.
        self.fault: Unreadable | None = None  # Met in a body that was parsed later.

    @property
    def tree(self) -> ast.Module:
        self.complete()
        return self.outline

    @tree.setter
    def tree(self, tree: ast.Module) -> None:
        self.outline = tree

    def complete(self) -> None:
        """Parse every body that `outline` lacks."""

    def body(self, function: Function) -> list[ast.stmt]:
        return function.body

    @cached_property
    def line_starts(self) -> Sequence[int]:
        if "\r" in self.text:
            return [0, *(match.end() for match in LINE_END.finditer(self.text))]
        lengths = map(len, self.text.split("\n")[:-1])  # Several times as fast.
        return array("q", accumulate(map((1).__add__, lengths), initial=0))

    @cached_property
    def newline(self) -> str:
        match = LINE_END.search(self.text)
        return match[0] if match else "\n"

    def offset(self, line: int, byte_column: int) -> int:
        """The index in `text` of an `ast` position, whose column counts UTF-8 bytes."""
        start = self.line_starts[line - 1]
        head = self.text[start : start + byte_column]
        if head.isascii():
            return start + byte_column
        return start + len(head.encode()[:byte_column].decode())

    def bounds(self, node: Any) -> tuple[int, int]:
        start = self.offset(node.lineno, node.col_offset)
        return start, self.offset(node.end_lineno, node.end_col_offset)

    def code(self, node: ast.AST) -> str:
        start, end = self.bounds(node)
        return self.text[start:end]

    def line_at(self, offset: int) -> int:
        """The line of `text`, from 1, that holds this index."""
        return bisect_right(self.line_starts, offset)

    def line(self, number: int) -> str:
        """One line of `text`, without its line end."""
        starts = self.line_starts
        end = starts[number] if number < len(starts) else len(self.text)
        return self.text[starts[number - 1] : end].rstrip("\r\n")

    def position(self, offset: int) -> Position:
        row = self.line_at(offset)
        return Position(row, offset - self.line_starts[row - 1] + 1)

    def rewrite(self, edits: Sequence[Edit]) -> bytes:
        """The bytes of the file after these edits."""
        return splice(self.text, edits).encode(self.encoding)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        found: dict[ast.AST, ast.AST] = {}
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:  # It grows; `ast.walk` would list every node's children twice.
            for child in ast.iter_child_nodes(node):
                found[child] = node
                nodes.append(child)
        return found

    def stores(self, scope: ast.AST) -> dict[str, list[ast.Name]]:
        if scope not in self._stores:
            found = self._stores[scope] = {}
            for node in ast.walk(scope):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    found.setdefault(node.id, []).append(node)
        return self._stores[scope]

    @cached_property
    def _stores(self) -> dict[ast.AST, dict[str, list[ast.Name]]]:
        return {}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node


class Span(NamedTuple):
    """A labelled stretch of `source.text`."""

    source: Source
    start: int
    end: int
    label: str = ""

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def location(self) -> Position:
        return self.source.position(self.start)

    @property
    def end_location(self) -> Position:
        return self.source.position(self.end)


class Site(NamedTuple):
    """A syntax node and the file that it is in."""

    source: Source
    node: ast.AST

    @property
    def code(self) -> str:
        return self.source.code(self.node)

    @property
    def parent(self) -> ast.AST | None:
        return self.source.parents.get(self.node)

    @property
    def outer(self) -> "Site":
        return self.at(self.source.parents[self.node])

    @property
    def start(self) -> int:
        return self.source.bounds(self.node)[0]

    @property
    def end(self) -> int:
        return self.source.bounds(self.node)[1]

    @property
    def block(self) -> list[ast.stmt]:
        """The list of statements that this statement is in."""
        fields = (value for _, value in ast.iter_fields(self.source.parents[self.node]))
        return next(body for body in fields if isinstance(body, list) and self.node in body)

    @property
    def names(self) -> set[str]:
        return {node.id for node in ast.walk(self.node) if isinstance(node, ast.Name)}

    @property
    def is_store(self) -> bool:
        return isinstance(getattr(self.node, "ctx", None), ast.Store)

    def find(self, kind: type[ast.AST]) -> Iterator["Site"]:
        return (self.at(node) for node in ast.walk(self.node) if isinstance(node, kind))

    def stores(self) -> Iterator["Site"]:
        """Where this scope assigns to a variable that this expression uses."""
        found = self.source.stores(self.scope)
        return (self.at(node) for name in self.names for node in found.get(name, ()))

    @property
    def statement(self) -> ast.stmt:
        nodes = (self.node, *self.source.ancestors(self.node))
        return next(node for node in nodes if isinstance(node, ast.stmt))

    @property
    def scope(self) -> ast.FunctionDef | ast.AsyncFunctionDef | ast.Module:
        kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
        functions = (node for node in self.source.ancestors(self.node) if isinstance(node, kinds))
        return next(functions, self.source.tree)

    def at(self, node: ast.AST) -> "Site":
        return Site(self.source, node)

    def span(self, label: str = "") -> Span:
        return Span(self.source, *self.source.bounds(self.node), label)
