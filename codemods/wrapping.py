"""Wraps the lines that the edits made too long, in files that no formatter looks after."""

import ast
import difflib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.ruff_guard import format_snippets
from opus_migrate.codemods.style import LINE_LENGTH, indentation, starts_line
from opus_migrate.lint.files.source import Site, Source, Span
from opus_migrate.lint.project import Project

MAX_LINE_LENGTH = 120
STEP = "    "  # As ruff indents.


class _Line(NamedTuple):
    """A line of code, and what makes it a program that ruff can format."""

    span: Span
    step: str
    depth: int
    brackets: tuple[str, ...]  # Around an item, or none for a statement.
    is_last: bool  # Of the items in its brackets, so that it can take a comma.

    @property
    def header(self) -> list[str]:
        """Lines that bring it to its own depth."""
        openers = ["if x:"] * (self.depth - bool(self.brackets)) + [*self.brackets[:1]]
        return [STEP * depth + opener for depth, opener in enumerate(openers)]

    @property
    def program(self) -> str:
        code, indent = self.span.text, STEP * self.depth
        if self.brackets:
            return "\n".join([*self.header, indent + code.rstrip(",") + ",", self.brackets[1]])
        body = [indent + STEP + "pass"] if code.endswith(":") else []
        return "\n".join([*self.header, indent + code.replace("elif ", "if ", self.is_elif), *body])

    @property
    def is_elif(self) -> bool:
        return self.span.text.startswith("elif ")

    def wrapped(self, formatted: str) -> str:
        code, lines = self.span.text, formatted.rstrip("\n").split("\n")[len(self.header) :]
        lines = lines[:-1] if self.brackets or code.endswith(":") else lines
        indents = ((len(line) - len(line.lstrip())) // len(STEP) for line in lines)
        lines = [self.step * n + line.lstrip() for n, line in zip(indents, lines, strict=True)]
        text = "el" * self.is_elif + self.span.source.newline.join(lines).lstrip()
        return text if code.endswith(",") or self.is_last else text.removesuffix(",")


def wrap_long_lines(editor: Editor, original: Project, paths: Iterable[str]) -> None:
    by_length: dict[int, list[_Line]] = {}
    for path in paths:
        before, now = original.source(path), editor.project.source(path)
        if now.is_python:
            old = _lines(before)
            length = min(max(LINE_LENGTH, *map(len, old)), MAX_LINE_LENGTH)
            rows = set(_grown_rows(old, _lines(now), length))
            by_length.setdefault(length, []).extend(_wrappable(editor, now, rows) if rows else ())
    for length, lines in by_length.items():
        results = format_snippets([line.program for line in lines], length)
        for line, formatted in zip(lines, results, strict=True):
            # A line that is no program by itself, such as one inside parentheses, stays.
            with suppress(SyntaxError):
                if ast.dump(ast.parse(formatted)) == ast.dump(ast.parse(line.program)):
                    editor.replace_span(line.span, line.wrapped(formatted))


def _lines(source: Source) -> list[str]:
    return [source.line(row + 1) for row in range(len(source.line_starts))]


def _grown_rows(old: list[str], new: list[str], length: int) -> Iterator[int]:
    """New lines that are too long, and well beyond what they replace, as a new ID is not."""
    known = set(old)
    if any(len(line) > length and line not in known for line in new):
        for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
            limit = max([length, *(len(line) + 8 for line in old[a:b])])
            yield from (row + 1 for row in range(c, d) if tag != "equal" and len(new[row]) > limit)


def _wrappable(editor: Editor, source: Source, rows: set[int]) -> Iterator[_Line]:
    for node in ast.walk(source.tree):
        if (row := getattr(node, "lineno", 0)) not in rows or not starts_line(Site(source, node)):
            continue
        rows.remove(row)  # The walk meets the outermost node first.
        site, text = Site(source, node), source.line(row).strip()
        step = editor.style(site).step
        depth, rest = divmod(len(indentation(source, site.start)), len(step))
        brackets = _brackets(site, text)
        if brackets is not None and not rest and (depth or not brackets):
            span = Span(source, site.start, site.start + len(text))
            is_last = bool(brackets) and not source.text[span.end : site.outer.end - 1].strip()
            yield _Line(span, step, depth, brackets, is_last)


def _brackets(site: Site, line: str) -> tuple[str, ...] | None:
    """What goes around the line to make it a statement. None unless it holds only whole items."""
    node, parent = site.node, site.parent
    if isinstance(node, ast.If):
        return () if line.endswith(f"{site.at(node.test).code}:") else None
    if isinstance(node, ast.stmt):
        return () if site.code == line and not hasattr(node, "body") else None
    match parent:
        case ast.Call(func, args, keywords) if node is not func:
            brackets, items = ("f(", ")"), [*args, *keywords]
        case ast.Dict(keys, values) if node in keys:
            brackets, items = ("{", "}"), [*values]
        case ast.List(elements):
            brackets, items = ("[", "]"), [*elements]
        case _:
            return None
    end = site.start + len(line.removesuffix(","))
    return brackets if any(site.at(item).end == end for item in items) else None
