"""Adds and removes the items of a call, dictionary or list with libcst, keeping its layout.

libcst gets a skeleton in which each item is a short name. It therefore never meets the long or
odd expressions that it cannot round-trip.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import libcst as cst

Gap = cst.BaseParenthesizableWhitespace
SPACE, NOTHING = cst.SimpleWhitespace(" "), cst.SimpleWhitespace("")


class NewItem(NamedTuple):
    code: str  # As it stands in the brackets: `key=value`, `"key": value` or `value`.
    after: int  # The index of an existing item; -1 for the front.


def _commented(gap: Gap) -> bool:
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return False
    return bool(gap.first_line.comment or any(line.comment for line in gap.empty_lines))


def _joined(before: Gap, after: Gap, is_first: bool, is_last: bool) -> Gap:
    """What is left between the neighbours of a removed item."""
    if isinstance(before, cst.ParenthesizedWhitespace):
        if not isinstance(after, cst.ParenthesizedWhitespace):
            return after if is_last and not _commented(before) else before
        comment = after.first_line.comment
        moved = [cst.EmptyLine(False, before.last_line, comment, after.first_line.newline)]
        lines = [*before.empty_lines, *(moved if comment else ()), *after.empty_lines]
        return before.with_changes(empty_lines=lines, last_line=after.last_line)
    if isinstance(after, cst.ParenthesizedWhitespace):
        return before if is_first and not is_last and not _commented(after) else after
    return after if is_last else before


class _Items:
    """The items of one pair of brackets, and the gaps before, between and after them."""

    def __init__(self, node: Any) -> None:
        self.node = node
        is_call = isinstance(node, cst.Call)
        self.items: list[Any] = list(node.args if is_call else node.elements)
        commas = [item.comma if isinstance(item.comma, cst.Comma) else None for item in self.items]
        self.trailing_comma = bool(commas and commas[-1])
        after = [comma.whitespace_after if comma else NOTHING for comma in commas]
        if is_call:
            first = node.whitespace_before_args
            last = self.items[-1].whitespace_after_arg if self.items else NOTHING
        else:
            first, last = self._opener.whitespace_after, self._closer.whitespace_before
        self.gaps: list[Gap] = [first, *after]
        if self.items and not last.empty:
            self.gaps[-1] = last

    @property
    def _names(self) -> tuple[str, str]:
        if isinstance(self.node, cst.Tuple):
            return "lpar", "rpar"
        return ("lbracket", "rbracket") if isinstance(self.node, cst.List) else ("lbrace", "rbrace")

    @property
    def _opener(self) -> Any:
        found = getattr(self.node, self._names[0])
        return found[-1] if isinstance(found, Sequence) else found

    @property
    def _closer(self) -> Any:
        found = getattr(self.node, self._names[1])
        return found[0] if isinstance(found, Sequence) else found

    def parse(self, code: str) -> Any:
        if isinstance(self.node, cst.Call):
            return cst.ensure_type(cst.parse_expression(f"f({code})"), cst.Call).args[0]
        brackets = "{%s}" if isinstance(self.node, cst.Dict) else "[%s]"
        display: Any = cst.parse_expression(brackets % code)
        return display.elements[0]

    def remove(self, index: int) -> None:
        last = index == len(self.items) - 1
        gap = _joined(self.gaps[index], self.gaps[index + 1], index == 0, last)
        self.gaps[index : index + 2] = [gap]
        del self.items[index]

    def insert(self, index: int, item: Any) -> None:
        neighbour = (
            self.gaps[max(index - 1, 0)] if index != 1 or len(self.items) < 2 else self.gaps[1]
        )
        old = self.gaps[index]
        own_line = isinstance(neighbour, cst.ParenthesizedWhitespace) and (
            isinstance(old, cst.ParenthesizedWhitespace) or index == len(self.items)
        )
        pair = [SPACE, old] if index else [old, SPACE if self.items else NOTHING]
        if own_line and isinstance(neighbour, cst.ParenthesizedWhitespace):
            end = cst.TrailingWhitespace(newline=neighbour.first_line.newline)
            pair[not index] = neighbour.with_changes(first_line=end, empty_lines=())
            if index and isinstance(old, cst.ParenthesizedWhitespace):
                # A comment at the end of a line stays with that line.
                pair = [
                    pair[0].with_changes(first_line=old.first_line),
                    old.with_changes(first_line=end),
                ]
        self.gaps[index : index + 1] = pair
        self.items.insert(index, item)

    def build(self) -> Any:
        is_call = isinstance(self.node, cst.Call)
        items: list[Any] = []
        lone = isinstance(self.node, cst.Tuple) and len(self.items) == 1
        ends_line = isinstance(self.gaps[-1], cst.ParenthesizedWhitespace)
        for item, gap in zip(self.items, self.gaps[1:], strict=True):
            is_last = len(items) == len(self.items) - 1
            keeps = not is_last or lone or (self.trailing_comma and ends_line)
            comma = cst.Comma(whitespace_after=NOTHING if is_last else gap)
            item = item.with_changes(comma=comma if keeps else cst.MaybeSentinel.DEFAULT)
            if is_call:
                item = item.with_changes(whitespace_after_arg=gap if is_last else NOTHING)
            items.append(item)
        first = self.gaps[0] if items or _commented(self.gaps[0]) else NOTHING
        if is_call:
            return self.node.with_changes(args=items, whitespace_before_args=first)
        opener = self._opener.with_changes(whitespace_after=first)
        closer = self._closer.with_changes(whitespace_before=self.gaps[-1] if items else NOTHING)
        ends = ([opener], [closer]) if isinstance(self.node, cst.Tuple) else (opener, closer)
        return self.node.with_changes(elements=items, **dict(zip(self._names, ends, strict=True)))


def edit_items(skeleton: str, removed: set[int], added: list[NewItem]) -> str:
    module = cst.parse_module(skeleton)
    statement = cst.ensure_type(module.body[0], cst.SimpleStatementLine).body[0]
    items = _Items(cst.ensure_type(statement, cst.Expr).value)
    for index in range(len(items.items) - 1, -2, -1):
        new = [item for item in added if item.after == index]
        if new and index in removed:
            items.items[index] = items.parse(new.pop(0).code)
            removed = removed - {index}
        for item in reversed(new):
            items.insert(index + 1, items.parse(item.code))
        if index in removed:
            items.remove(index)
    return module.code_for_node(items.build())
