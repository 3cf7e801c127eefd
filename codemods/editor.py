"""Collects the edits that codemods ask for, and turns them into text.

Edits may nest: a template's SELF, and an edited call's arguments, include the edits inside them.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from opus_migrate.codemods import data_edits
from opus_migrate.codemods.rendering import Addition, Operation, Removal, Rewrite, render
from opus_migrate.codemods.style import (
    SELF,
    Style,
    fresh_name,
    has_own_lines,
    indentation,
    starts_line,
)
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Edit, Site, Source, Span
from opus_migrate.lint.project import Project

Record = TypeVar("Record")


class Conflict(Exception):
    """Another change edits the same place. This one can be tried again after it."""


class DataRemoval(NamedTuple):
    site: Site


class Editor:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._log: dict[Hashable, tuple[Source, object]] = {}
        self._names: dict[ast.AST, dict[Hashable, str]] = defaultdict(dict)
        self._styles: dict[Site, Style] = {}
        self.notes: dict[str, None] = {}

    def style(self, site: Site) -> Style:
        if site not in self._styles:
            self._styles[site] = Style(site)
        return self._styles[site]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A change that fails part of the way leaves no edit behind."""
        size = len(self._log)
        try:
            yield
        except (Unfixable, Conflict):
            while len(self._log) > size:
                self._log.popitem()
            raise

    def record(self, source: Source, place: Hashable, operation: object) -> None:
        if not self.project.is_given(source):
            raise Unfixable(f"run `fix` on {source.path.name} too: it needs an edit")
        if self._log.setdefault((source, place), (source, operation))[1] != operation:
            raise Conflict

    def take(self, kind: type[Record]) -> list[Record]:
        """Remove the records of one kind, for the caller to turn into edits."""
        found = {place: op for place, (_, op) in self._log.items() if isinstance(op, kind)}
        self._log = {place: entry for place, entry in self._log.items() if place not in found}
        return list(found.values())

    def name(self, site: Site, purpose: Hashable, *wanted: str) -> str:
        """A new variable's name in this scope; the same one each time for the same purpose."""
        names = self._names[site.scope]
        if purpose not in names:
            names[purpose] = fresh_name(site, *wanted, taken=frozenset(names.values()))
        return names[purpose]

    def replace_span(self, span: Span, template: str) -> None:
        place = (
            span.start,
            span.end,
            template if SELF in template or span.start == span.end else "",
        )
        self.record(span.source, place, Rewrite(span.start, span.end, template))

    def replace(self, site: Site, template: str) -> None:
        self.replace_span(site.span(), template)

    def set(self, site: Site, value: object) -> None:
        """Replace an expression, or a data file's scalar, with a literal."""
        if site.source.is_python:
            start = site.start
            column = start - site.source.line_starts[site.source.line_at(start) - 1]
            indent = indentation(site.source, start) if has_own_lines(site) else None
            self.replace(site, self.style(site).literal(value, indent, column - len(indent or "")))
        elif isinstance(value, str | int):
            self.apply(site.source, data_edits.replace_scalar(site, value))
        else:
            raise Unfixable(f"set it to {value} in {site.source.path.name}")

    def apply(self, source: Source, edits: list[Edit]) -> None:
        for start, end, text in edits:
            self.replace_span(Span(source, start, end), text)

    def remove(self, site: Site, comment: tuple[int, int] | None = None) -> None:
        """Remove an argument, an entry or a list's item, given its value."""
        if not site.source.is_python:
            data_edits.remove_entry(site)  # It raises now if it cannot be done.
            self.record(site.source, ("remove", site.node), DataRemoval(site))
            return
        parent = site.parent
        container = site.source.parents[parent] if isinstance(parent, ast.keyword) else parent
        assert container is not None
        self.record(site.source, ("remove", site.node), Removal(container, site.node, comment))

    def add(
        self, container: Site, key: str | None, value: object, after: ast.AST | None = None
    ) -> None:
        """Add a keyword, entry or item. It takes the place of `after`, if that is removed."""
        if not container.source.is_python:
            raise Unfixable(f"add `{key or value}` in {container.source.path.name} yourself")
        addition = Addition(container.node, key, value, after, self.style(container))
        self.record(container.source, ("add", container.node, key or repr(value)), addition)

    def _line_end(self, statement: Site) -> int:
        source = statement.source
        last = source.line_at(statement.end)
        return source.line_starts[last - 1] + len(source.line(last))

    def _own_lines(self, statement: Site) -> tuple[int, int]:
        source, end = statement.source, self._line_end(statement)
        rest = source.text[statement.end : end].strip()
        if not starts_line(statement) or (rest and not rest.startswith("#")):
            raise Unfixable("put this statement on a line of its own")
        return source.line_starts[source.line_at(statement.start) - 1], end

    def insert_before(self, statement: Site, lines: list[str]) -> None:
        source, (start, _) = statement.source, self._own_lines(statement)
        indent = indentation(source, start)
        if statement.code.startswith("elif"):
            raise Unfixable("move this out of its `elif`")
        text = "".join(indent + line + source.newline for line in lines)
        self.replace_span(Span(source, start, start), text)

    def insert_after(self, statement: Site, lines: list[str], indent: str | None = None) -> None:
        source, (start, end) = statement.source, self._own_lines(statement)
        indent = indentation(source, start) if indent is None else indent
        text = "".join(source.newline + indent + line for line in lines)
        self.replace_span(Span(source, end, end), text)

    def delete(self, statement: Site) -> None:
        """Delete a statement, and an `if` or `else` that held nothing else."""
        source, parent = statement.source, statement.parent
        if len(statement.block) > 1 or isinstance(parent, ast.Module):
            start, end = self._own_lines(statement)
            if not source.text.startswith(("\r", "\n"), end) or _ends_cell(source, end):
                start = max(start - len(source.newline), 0)
            else:
                end = source.line_starts[source.line_at(end)]
            self.replace_span(Span(source, start, end), "")
        elif isinstance(parent, ast.If) and statement.block is parent.orelse:
            start = self._line_end(statement.at(parent.body[-1]))
            self.replace_span(Span(source, start, self._line_end(statement)), "")
        elif (
            isinstance(parent, ast.If)
            and not parent.orelse
            and ":=" not in statement.at(parent.test).code
        ):
            self.delete(statement.outer)
        else:
            self.replace(statement, "pass")

    def edits(self) -> dict[Source, list[Edit]]:
        by_source: dict[Source, list[object]] = defaultdict(list)
        for source, operation in self._log.values():
            by_source[source].append(operation)
        found = {}
        for source, records in by_source.items():
            removed = [record.site for record in records if isinstance(record, DataRemoval)]
            operations: list[Operation] = [Rewrite(*e) for e in data_edits.remove_entries(removed)]
            operations += [r for r in records if isinstance(r, Rewrite | Addition | Removal)]
            found[source] = render(source, operations)
        return found


def _ends_cell(source: Source, offset: int) -> bool:
    following = min(offset + 2, len(source.text))
    return source.position(offset).cell != source.position(following).cell
