"""Finds the functions and modules that mention something, without walking every syntax tree."""

import ast
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opus_migrate.lint.files.source import Source

TEST_FILE = re.compile(r"(^|[\\/])(tests?[\\/]|test_[^\\/]*$|conftest\.py$)|_test\.py$")


class Unit(NamedTuple):
    """A module's top level, or one function that is not inside another."""

    source: Source
    node: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef
    classes: tuple[ast.ClassDef, ...] = ()


def is_test(path: str, root: object) -> bool:
    return bool(TEST_FILE.search(path.removeprefix(str(root) + os.sep)))


def _first_line(node: ast.stmt) -> int:
    return min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])


def locate(source: Source, line: int) -> tuple[Unit, ast.stmt] | None:
    """The unit around a line, and the outermost statement there. Comments are in none."""
    body: list[ast.stmt] = source.outline.body
    classes: tuple[ast.ClassDef, ...] = ()
    found = None
    while body:
        index = bisect_right(body, line, key=_first_line) - 1
        if index < 0 or (node := body[index]).end_lineno is None or node.end_lineno < line:
            break
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            return Unit(source, node, classes), node
        found = Unit(source, source.outline), node
        classes += (node,) if isinstance(node, ast.ClassDef) else ()
        handlers = [inner for handler in getattr(node, "handlers", ()) for inner in handler.body]
        body = [*getattr(node, "body", ()), *handlers, *getattr(node, "orelse", ())]
    return found


def mentions(source: Source, pattern: str) -> Iterator[tuple[Unit, ast.stmt, int]]:
    lines = dict.fromkeys(
        source.line_at(match.end() - 1) for match in re.finditer(pattern, source.text)
    )
    for line in lines:
        if (found := locate(source, line)) and not source.line(line).lstrip().startswith("#"):
            yield *found, line


def users(source: Source, names: Iterable[str]) -> Iterator[Unit]:
    """The units that use these names, or aliases that the file imports them under."""
    names = set(names)
    words = "|".join(map(re.escape, sorted(names)))
    names.update(re.findall(rf"(?:{words}) +as +(\w+)", source.text))
    pattern = "|".join(rf"{name}\b(?<![\w]{name})(?<!def {name})" for name in sorted(names))
    for unit, statement, line in mentions(source, pattern):
        is_header = isinstance(statement, ast.ClassDef) and line == statement.lineno
        if is_header and isinstance(statement, ast.ClassDef):
            if statement.name not in names or statement.decorator_list:  # It may be registered.
                yield unit
        elif not isinstance(statement, ast.Import | ast.ImportFrom) and not is_text(statement):
            yield unit


def starting_at(source: Source, pattern: str, entry_names: set[str]) -> Iterator[Unit]:
    """The units with a line that matches. For an import, those that use what it imports."""
    for unit, statement, _ in mentions(source, pattern):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            is_module = isinstance(statement, ast.Import)
            aliases = [
                a for a in statement.names if a.name in entry_names or (is_module and a.asname)
            ]
            yield from users(source, [a.asname or a.name for a in aliases]) if aliases else ()
        elif not is_text(statement):
            yield unit


def is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
