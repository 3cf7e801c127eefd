"""TOML files. `tomllib` gives validity and values but no positions, so the text is walked again."""

import ast
import re
import tomllib
from datetime import date, time
from typing import Any, NamedTuple

from opus_migrate.lint.files.data import TOO_DEEP, DataSource, Entry
from opus_migrate.lint.files.source import Unreadable

_STRING = r""" "(?:\\.|[^"\\])*+" | '[^']*' """
_BETWEEN_TOKENS = re.compile(r"(?:[\s,=]+|#[^\n]*)*+")
_KEY = re.compile(rf"[ \t]*(?P<name>[\w-]+|{_STRING})[ \t]*(?P<dot>\.)?", re.VERBOSE)
_SCALAR = re.compile(
    rf""" "{{3}}(?:\\.|[^"\\]|"(?!""))*+"{{3,5}} | '{{3}}.*?'{{3,5}} | {_STRING}
    | [\w.:+-]+(?:[ ]\d\d:[\w.:+-]+)?""",
    re.VERBOSE | re.DOTALL,
)


class _Key(NamedTuple):
    name: str
    start: int
    end: int


class _Table(NamedTuple):
    node: ast.Dict
    values: dict[str, Any]
    depth: int


class TomlSource(DataSource):
    """A `[table]` is placed at its header, and one that a dotted key implies at that key."""

    def parse(self) -> ast.expr:
        self._children: dict[tuple[ast.Dict, str], ast.expr] = {}
        root = table = _Table(self.place(ast.Dict([], []), 0, len(self.text)), self._load(), 1)
        end = 0
        while (at := self._match(_BETWEEN_TOKENS, end).end()) < len(self.text):
            if self.text[at] == "[":
                table, end = self._header(root, at)
            else:
                end = self._pair(table, at)
        return root.node

    def _load(self) -> dict[str, Any]:
        # `tomllib` takes quadratic time and memory over the parts of a dotted key.
        if long_key := re.search(r"^[ \t\[]*+(?:[\w-]++\.){1000}", self.text, re.MULTILINE):
            raise Unreadable(TOO_DEEP, self.line_at(long_key.start()))
        try:
            return tomllib.loads(self.text)
        except ValueError as error:
            cause, _, place = str(error).partition(" (at ")
            row = re.match(r"line (\d+)", place)
            last_row = self.line_at(len(self.text.rstrip()))
            raise Unreadable(f"invalid TOML: {cause}", int(row[1]) if row else last_row) from None
        except RecursionError:
            raise Unreadable(TOO_DEEP) from None

    def _match(self, pattern: re.Pattern[str], offset: int) -> re.Match[str]:
        match = pattern.match(self.text, offset)
        assert match, "tomllib accepted the file"
        return match

    def _keys(self, offset: int) -> tuple[list[_Key], int]:
        keys = []
        while True:
            match = self._match(_KEY, offset)
            name, offset = match["name"], match.end()
            if name[0] in "\"'":
                name = tomllib.loads(f"name = {name}")["name"]
            keys.append(_Key(name, *match.span("name")))
            if not match["dot"]:
                return keys, offset

    def _child(self, table: _Table, key: _Key) -> ast.expr:
        """The table, or array of tables, under a key. Its first mention creates it."""
        if (table.node, key.name) not in self._children:
            is_array = isinstance(table.values[key.name], list)
            node = ast.List([], ast.Load()) if is_array else ast.Dict([], [])
            self._children[table.node, key.name] = self.place(node, key.start, key.end)
            table.node.keys.append(self.constant(*key))
            table.node.values.append(node)
        return self._children[table.node, key.name]

    def _descend(self, table: _Table, keys: list[_Key]) -> _Table:
        for key in keys:
            node, values = self._child(table, key), table.values[key.name]
            if isinstance(node, ast.List):
                values = values[len(node.elts) - 1]
                node = node.elts[-1]
            assert isinstance(node, ast.Dict)
            table = _Table(node, values, table.depth + 1)
            self.check_depth(table.depth, key.start)
        return table

    def _header(self, root: _Table, start: int) -> tuple[_Table, int]:
        brackets = 2 if self.text.startswith("[[", start) else 1
        keys, end = self._keys(start + brackets)
        parent = self._descend(root, keys[:-1])
        if isinstance(array := self._child(parent, keys[-1]), ast.List):
            array.elts.append(ast.Dict([], []))
        table = self._descend(parent, keys[-1:])
        self.place(table.node, start, end + brackets)
        return table, end + brackets

    def _pair(self, table: _Table, start: int) -> int:
        keys, end = self._keys(start)
        table, key = self._descend(table, keys[:-1]), keys[-1]
        at = self._match(_BETWEEN_TOKENS, end).end()
        value, end = self._value(table.values[key.name], at, table.depth + 1)
        self.add(table.node, self.constant(*key), value, Entry(start, key.end, end))
        return end

    def _value(self, value: Any, start: int, depth: int) -> tuple[ast.expr, int]:
        if not isinstance(value, dict | list):
            token = self._match(_SCALAR, start)
            scalar = token[0] if isinstance(value, date | time) else value
            return self.constant(scalar, *token.span()), token.end()
        self.check_depth(depth, start)
        node = ast.Dict([], []) if isinstance(value, dict) else ast.List([], ast.Load())
        end = start + 1
        while self.text[at := self._match(_BETWEEN_TOKENS, end).end()] not in "]}":
            if isinstance(node, ast.List):
                item, end = self._value(value[len(node.elts)], at, depth + 1)
                node.elts.append(item)
            else:
                assert isinstance(value, dict)
                end = self._pair(_Table(node, value, depth), at)
        return self.place(node, start, at + 1), at + 1
