"""Turns one file's operations into plain edits. No comment is lost on the way."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from opus_migrate.codemods.style import SELF, Style, indentation, starts_line
from opus_migrate.lint.files.source import Edit, Site, Source


class Rewrite(NamedTuple):
    start: int
    end: int
    template: str


class Removal(NamedTuple):
    container: ast.AST
    value: ast.AST
    comment: tuple[int, int] | None = None  # One that moves elsewhere with the item.


class Addition(NamedTuple):
    container: ast.AST
    key: str | None  # None for a list's item; "**" for a spread.
    value: object
    after: ast.AST | None  # The container itself stands for its front.
    style: Style


Operation = Rewrite | Removal | Addition


class _Node(NamedTuple):
    start: int
    end: int
    text: Callable[[list[_Node]], str]  # Given the nodes inside it.


def _item_values(container: ast.AST) -> list[ast.AST]:
    if isinstance(container, ast.Call):
        values = [*container.args, *(keyword.value for keyword in container.keywords)]
        return [*sorted(values, key=lambda node: (node.lineno, node.col_offset))]
    return list(getattr(container, "values", None) or getattr(container, "elts", ()))


def _outermost(nodes: list[_Node]) -> list[Edit]:
    edits, index = [], 0
    while index < len(nodes):
        node, end = nodes[index], index + 1
        while end < len(nodes) and nodes[end].start < node.end:
            end += 1
        inside = [inner for inner in nodes[index + 1 : end] if inner.end <= node.end]
        edits.append(Edit(node.start, node.end, node.text(inside)))
        index = end
    return edits


def _text(source: Source, start: int, end: int, nodes: list[_Node]) -> str:
    pieces = []
    for edit in _outermost([node for node in nodes if start <= node.start and node.end <= end]):
        pieces += [source.text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, source.text[start:end]])


def _filled(source: Source, rewrite: Rewrite, inside: list[_Node]) -> str:
    if SELF not in rewrite.template:
        return rewrite.template
    return rewrite.template.replace(SELF, _text(source, rewrite.start, rewrite.end, inside))


def _bracketed(site: Site, changes: list[Removal | Addition], inside: list[_Node]) -> str:
    from opus_migrate.codemods.brackets import NewItem, edit_items  # libcst is slow to import.

    source, values = site.source, _item_values(site.node)
    keys = [key for key in getattr(site.node, "keys", ()) if key]
    callee = [site.node.func] if isinstance(site.node, ast.Call) else []
    masked = [v.value if isinstance(v, ast.Starred) else v for v in values]
    texts: list[str] = []

    def mask(text: str) -> str:
        texts.append(text)
        return f"_opus_migrate_{len(texts) - 1}_"

    def masked_node(start: int, end: int) -> _Node:
        return _Node(start, end, lambda _: mask(_text(source, start, end, inside)))

    masks = [masked_node(*span) for span in sorted(map(source.bounds, (*callee, *keys, *masked)))]
    moved = (c.comment for c in changes if isinstance(c, Removal) and c.comment)
    masks = sorted([*masks, *(_Node(*span, lambda _: "") for span in moved)], key=lambda n: n.start)
    skeleton = _text(source, *source.bounds(site.node), masks)
    removed = {values.index(c.value) for c in changes if isinstance(c, Removal)}
    added = []
    for change in (change for change in changes if isinstance(change, Addition)):
        after = -1 if change.after is site.node else _last_named(site.node, values)
        after = values.index(change.after) if change.after in values else after
        head = _head(site.node, change)
        indent = _item_indent(site, values[max(after, 0)]) if values else None
        code = change.style.literal(change.value, indent, len(head))
        added.append(NewItem(head + mask(code), after))
    edited = edit_items(skeleton, removed, added)
    return re.sub(r"_opus_migrate_(\d+)_", lambda match: texts[int(match[1])], edited)


def _last_named(container: ast.AST, values: list[ast.AST]) -> int:
    """A new keyword goes ahead of a closing `**options`."""
    spreads = [k.value for k in getattr(container, "keywords", ()) if k.arg is None]
    return len(values) - 1 - (len(values) > 1 and values[-1] in spreads)


def _head(container: ast.AST, addition: Addition) -> str:
    if addition.key in (None, "**"):
        return addition.key or ""
    is_call = isinstance(container, ast.Call)
    return f"{addition.key}=" if is_call else f"{addition.style.literal(addition.key)}: "


def _item_indent(container: Site, value: ast.AST) -> str | None:
    """The indentation of an item that has a line of its own."""
    site, node = container.at(value), container.node
    first: ast.AST = site.parent if isinstance(site.parent, ast.keyword) else value
    if isinstance(node, ast.Dict):
        first = node.keys[_item_values(node).index(value)] or value
    start = container.source.bounds(first)[0]
    return indentation(container.source, start) if starts_line(container.at(first)) else None


def render(source: Source, operations: list[Operation]) -> list[Edit]:
    nodes, by_container = [], defaultdict(list)
    # Of two edits to one node, the one that keeps the node is the outer.
    for operation in sorted(operations, key=lambda o: SELF not in getattr(o, "template", SELF)):
        if isinstance(operation, Rewrite):
            nodes.append(_Node(operation.start, operation.end, partial(_filled, source, operation)))
        else:
            by_container[operation.container].append(operation)
    for container, changes in by_container.items():
        site = Site(source, container)
        nodes.append(_Node(*source.bounds(container), partial(_bracketed, site, changes)))
    nodes.sort(key=lambda node: (node.start, node.start != node.end, -node.end))
    edits = _outermost(nodes)
    return _with_lost_comments(source, edits) if source.is_python else edits


def _with_lost_comments(source: Source, edits: list[Edit]) -> list[Edit]:
    """A comment in code that is taken out goes on a line of its own, above what is left."""
    if not any("#" in source.text[edit.start : edit.end] for edit in edits):
        return edits
    tokens = tokenize.generate_tokens(io.StringIO(source.text, newline=None).readline)
    comments, line_starts = [], [0]
    for token in tokens:
        if token.type == tokenize.COMMENT:
            comments.append((source.line_starts[token.start[0] - 1] + token.start[1], token.string))
        if token.type in (tokenize.NEWLINE, tokenize.NL) and token.start[0] < len(
            source.line_starts
        ):
            line_starts.append(source.line_starts[token.start[0]])
    kept: list[Edit] = []
    inserted = "".join(edit.text for edit in edits if edit.start == edit.end)
    for edit in edits:
        lost = [
            text
            for at, text in comments
            if edit.start <= at < edit.end and text not in edit.text + inserted
        ]
        if lost:
            free = (s for s in line_starts if not any(e.start < s < e.end for e in edits))
            start = max(offset for offset in free if offset <= edit.start)
            lines = (indentation(source, start) + text + source.newline for text in lost)
            kept.append(Edit(start, start, "".join(lines)))
        kept.append(edit)
    return kept
