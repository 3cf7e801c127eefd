"""What the readers of data files share: `ast` literals that know where they were written."""

import ast
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from opus_migrate.lint.files.source import Unreadable
from opus_migrate.lint.files.text import MAX_PARSED_SIZE, TextSource

MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

Node = TypeVar("Node", bound=ast.expr)


class Entry(NamedTuple):
    """The text of one `key: value` pair. The key ends where `key_end` says; no comma is in it."""

    start: int
    key_end: int
    end: int


class DataSource(TextSource):
    """`tree` is one expression made of `ast.Dict`, `ast.List` and `ast.Constant`."""

    max_size = MAX_PARSED_SIZE

    def __init__(self, path: Path, data: bytes) -> None:
        super().__init__(path, data)
        self.entries: dict[ast.AST, Entry] = {}  # By the key's node.
        self._last_column = (0, 0, 0)
        self.root = self.parse()
        self.tree = ast.Module([ast.copy_location(ast.Expr(self.root), self.root)], [])

    def parse(self) -> ast.expr:
        raise NotImplementedError

    def place(self, node: Node, start: int, end: int) -> Node:
        node.lineno, node.col_offset = self._ast_position(start)
        node.end_lineno, node.end_col_offset = self._ast_position(end)
        return node

    def constant(self, value: Any, start: int, end: int) -> ast.Constant:
        return self.place(ast.Constant(value), start, end)

    def add(self, mapping: ast.Dict, key: ast.expr, value: ast.expr, entry: Entry) -> None:
        mapping.keys.append(key)
        mapping.values.append(value)
        self.entries[key] = entry

    def check_depth(self, depth: int, offset: int) -> None:
        if depth > MAX_DEPTH:
            raise Unreadable(TOO_DEEP, self.line_at(offset))

    def _ast_position(self, offset: int) -> tuple[int, int]:
        # Counted from the last answer: from the line's start, a minified file takes quadratic time.
        line = self.line_at(offset)
        last_line, known, column = self._last_column
        if line != last_line:
            known, column = self.line_starts[line - 1], 0
        column += len(self.text[known:offset].encode()) - len(self.text[offset:known].encode())
        self._last_column = (line, offset, column)
        return line, column

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        """A node that YAML aliases share belongs where it was written."""
        parents: dict[ast.AST, ast.AST] = {}
        pending: list[ast.AST] = [self.tree]
        while pending:
            node = pending.pop()
            for child in ast.iter_child_nodes(node):
                if isinstance(child, ast.expr | ast.stmt) and self.is_written_in(child, node):
                    parents[child] = node
                    pending.append(child)
        return parents

    def is_written_in(self, child: ast.AST, parent: ast.AST) -> bool:
        return True
