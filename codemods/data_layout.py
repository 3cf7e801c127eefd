"""Where an entry of a data file lies among lines, commas and comments, and how to cut it out."""

import ast
import re
from collections.abc import Iterator

from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.data import DataSource, Entry
from opus_migrate.lint.files.env_file import EnvSource
from opus_migrate.lint.files.source import Edit
from opus_migrate.lint.files.toml_file import TomlSource


def line_head(source: DataSource, offset: int) -> str:
    """What stands before an offset on its line."""
    return source.text[source.line_starts[source.line_at(offset) - 1] : offset]


def next_line_start(source: DataSource, offset: int) -> int:
    line, starts = source.line_at(offset), source.line_starts
    return starts[line] if line < len(starts) else len(source.text)


def entries_of(source: DataSource, key: ast.AST | None, value: ast.AST) -> Iterator[Entry]:
    """A key's entry. A TOML table has none of its own: it is the sum of those under it."""
    if key in source.entries:
        yield source.entries[key]
    elif isinstance(source, TomlSource):
        for table in value.elts if isinstance(value, ast.List) else [value]:
            assert isinstance(table, ast.Dict)
            if source.code(table).startswith("["):
                start, end = source.bounds(table)
                yield Entry(start, end, end)
            for pair in zip(table.keys, table.values, strict=True):
                yield from entries_of(source, *pair)


def braces_around(source: DataSource, mapping: ast.Dict) -> ast.Dict | None:
    """The `{...}` whose commas separate this mapping's entries, unless line ends do."""
    if isinstance(source, EnvSource):
        return None
    outer = source.ancestors(mapping) if isinstance(source, TomlSource) else ()
    for node in (mapping, *outer):
        if isinstance(node, ast.Dict) and source.text.startswith("{", source.bounds(node)[0]):
            return node
    return None


def comments_in(source: DataSource, start: int, end: int) -> list[str]:
    if "#" not in source.text[start:end]:
        return []
    scalars = [source.bounds(node) for node in source.parents if isinstance(node, ast.Constant)]
    comments, done = [], start
    for mark in re.compile(r"#(?=([^\r\n]*))").finditer(source.text, start, end):
        if mark.start() >= done and not any(a <= mark.start() < b for a, b in scalars):
            comments.append("#" + mark[1])
            done = mark.end(1)
    return comments


def cut_from_braces(source: DataSource, braces: ast.Dict, doomed: set[Entry]) -> list[Edit]:
    pairs = zip(braces.keys, braces.values, strict=True)
    entries = sorted(entry for pair in pairs for entry in entries_of(source, *pair))
    kept = [entry for entry in entries if entry not in doomed]
    start, end = source.bounds(braces)
    # An entry takes the comma after it along, and those at the end the comma before.
    cuts = [
        (entry.start, entries[index + 1].start)
        if kept and entry < kept[-1]
        else (entries[index - 1].end, entry.end)
        for index, entry in enumerate(entries)
        if entry in doomed
    ]
    edits = [Edit(a, b, "") for a, b in (cuts if kept else [(start + 1, end - 1)])]
    if any(comments_in(source, a, b) for a, b, _ in edits):
        raise Unfixable("remove the entry by hand: a comment would be lost with it")
    return edits


def cut_lines(source: DataSource, entry: Entry) -> Edit:
    """Remove an entry that starts its line. Its comments stay, on lines of their own."""
    head, end = line_head(source, entry.start), next_line_start(source, entry.end)
    start = entry.start - len(head)
    comments = comments_in(source, entry.start, end)
    if not comments and source.text.startswith("[", entry.start):
        # The blank line above a TOML table goes with it.
        start -= len(source.newline) * source.text.endswith(source.newline * 2, 0, start)
    return Edit(start, end, "".join(head + comment + source.newline for comment in comments))


def cut_from_block(source: DataSource, mapping: ast.Dict, doomed: set[Entry]) -> list[Edit]:
    in_order = sorted(doomed)
    if isinstance(source, TomlSource | EnvSource):
        return [cut_lines(source, entry) for entry in in_order]
    entries = [source.entries[key] for key in mapping.keys if key]
    kept = [entry for entry in entries if entry not in doomed]
    first, *others = in_order
    if not kept and None not in mapping.keys:  # With nothing under it, a YAML key means null.
        return [*overwrite(source, first, "{}"), *(cut_lines(source, entry) for entry in others)]
    if not line_head(source, first.start).strip():
        return [cut_lines(source, entry) for entry in in_order]
    # The entry shares its line with the dash of a list item, which the next entry takes over.
    if kept and not comments_in(source, first.start, kept[0].start):
        later = (cut_lines(source, entry) for entry in others if entry > kept[0])
        return [Edit(first.start, kept[0].start, ""), *later]
    return [*overwrite(source, first, ""), *(cut_lines(source, entry) for entry in others)]


def overwrite(source: DataSource, entry: Entry, text: str) -> list[Edit]:
    """Replace an entry in place. Comments from inside it move above it."""
    head = line_head(source, entry.start)
    indent = head[: len(head) - len(head.lstrip())]
    comments = comments_in(source, entry.start, entry.end)
    above = "".join(indent + comment + source.newline for comment in comments)
    start = entry.start - len(head)
    return [*([Edit(start, start, above)] if above else []), Edit(entry.start, entry.end, text)]


def insert_line_after(source: DataSource, offset: int, text: str) -> Edit:
    at = next_line_start(source, offset)
    is_line_start = source.text.endswith(("\r", "\n"), 0, at)
    return Edit(at, at, text + source.newline if is_line_start else source.newline + text)
