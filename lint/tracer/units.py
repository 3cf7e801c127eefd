"""Finds the functions and modules that mention something, without walking every syntax tree."""

import ast
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opus_migrate.lint.files.source import Source

TEST_FILE = re.compile(r"(^|[\\/])(tests?[\\/]|test_[^\\/]*$|conftest\.py$)|_test\.py$")
ASKING_NAMES = frozenset({"ask", "prompt", "prompt_async", "recv", "listen", "confirm"})


class Unit(NamedTuple):
    """A module's top level, or one function that is not inside another."""

    source: Source
    node: ast.Module | ast.FunctionDef | ast.AsyncFunctionDef
    classes: tuple[ast.ClassDef, ...] = ()


def is_test(path: str, root: object) -> bool:
    return bool(TEST_FILE.search(path.removeprefix(str(root) + os.sep)))


def asks_person(callee: str) -> bool:
    return callee in ASKING_NAMES or callee.endswith("input") or callee.startswith("receive")


def is_handler(unit: Unit) -> bool:
    """Whether a framework calls it, as for a chat message."""
    return bool(getattr(unit.node, "decorator_list", None))


def has_person(unit: Unit) -> bool:
    """Whether its own code shows that a person takes part."""
    is_module, source = isinstance(unit.node, ast.Module), unit.source
    parts = [n for n in source.outline.body if not hasattr(n, "name")] if is_module else [unit.node]
    called = (name for part in parts for name in re.findall(r"(\w+)\(", source.code(part)))
    return is_handler(unit) or any(map(asks_person, called))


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


def mentions(source: Source, pattern: str) -> Iterator[tuple[Unit, ast.stmt, int, str]]:
    """Each line that matches, with its unit, its statement and the text that matched."""
    matches = re.finditer(pattern, source.text)
    for line, text in dict.fromkeys((source.line_at(m.end() - 1), m[0]) for m in matches):
        if (found := locate(source, line)) and not source.line(line).lstrip().startswith("#"):
            yield *found, line, text


def users(source: Source, names: Iterable[str]) -> dict[Unit, set[str]]:
    """The units that use these names, or aliases that the file imports them under, and which."""
    meanings = {name: {name} for name in names}
    for name in list(meanings):
        for alias in (
            re.findall(rf"{name} +as +(\w+)", source.text) if f"{name} " in source.text else ()
        ):
            meanings.setdefault(alias, set()).add(name)
    pattern = "|".join(rf"{name}\b(?<![\w]{name})(?<!def {name})" for name in sorted(meanings))
    found: dict[Unit, set[str]] = {}
    for unit, statement, line, word in mentions(source, pattern):
        if isinstance(statement, ast.ClassDef) and line == statement.lineno:
            # A decorator may register the class.
            is_use = statement.name not in meanings or bool(statement.decorator_list)
        else:
            is_use = not isinstance(statement, ast.Import | ast.ImportFrom) and not is_text(
                statement
            )
        if is_use:
            found.setdefault(unit, set()).update(meanings[word])
    return found


def starting_at(source: Source, pattern: str, entry_names: set[str]) -> Iterator[Unit]:
    """The units with a line that matches. For an import, those that use what it imports."""
    for unit, statement, *_ in mentions(source, pattern):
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
