"""YAML files. They are built from the parser's events: `compose` loses the place of an alias, and
its C version overflows the stack on deep nesting."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from opus_migrate.lint.files.data import DataSource, Entry
from opus_migrate.lint.files.source import Unreadable

MAX_EXPANDED_VALUES = 5_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("bool", "float", "int", "null")}
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s*(?:#.*\s*)*)*")


class _Item(NamedTuple):
    """A node, and the text that stands for it here: an alias, or the node itself."""

    node: ast.expr
    start: int
    end: int
    size: int = 1  # How many values a walk that follows aliases would meet.
    is_alias: bool = False


class YamlSource(DataSource):
    """The first document. An alias is the anchor's own node, and `<<` is a `None` key."""

    def parse(self) -> ast.expr:
        return self.parse_yaml(self.text)

    def parse_yaml(self, text: str) -> ast.expr:
        """Parse text that has the same offsets as the file's."""
        self._homes: dict[ast.AST, ast.AST] = {}
        self._anchors: dict[str, _Item] = {}
        self._scalars = yaml.SafeLoader("")
        try:
            events = yaml.parse(text, _LOADER)
            for event in events:
                if isinstance(event, yaml.NodeEvent):
                    return self._item(event, events, 0).node
        except yaml.MarkedYAMLError as error:
            at = error.problem_mark.index if error.problem_mark else 0
            cause = "a tab stands where spaces must" if text.startswith("\t", at) else error.problem
            raise Unreadable(f"invalid YAML: {cause}", self.line_at(at)) from None
        except yaml.YAMLError:
            control = yaml.reader.Reader.NON_PRINTABLE.search(text)
            row = self.line_at(control.start()) if control else 1
            raise Unreadable("invalid YAML: it contains a control character", row) from None
        return self.place(ast.Dict([], []), 0, 0)

    def is_written_in(self, child: ast.AST, parent: ast.AST) -> bool:
        return self._homes.get(child, parent) is parent

    def _item(self, event: Any, events: Iterator[Any], depth: int) -> _Item:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                cause = "invalid YAML: an alias has no anchor before it, or is inside its own"
                raise Unreadable(cause, self.line_at(start))
            return self._anchors[event.anchor]._replace(start=start, end=end, is_alias=True)
        if isinstance(event, yaml.ScalarEvent):
            end = start + len(self.text[start:end].rstrip(" \t\r\n"))
            node = self.constant(self._scalar(event), self._token_start(start, end), end)
            item = _Item(node, start, end)
        else:
            item = self._collection(event, events, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = item
        return item

    def _token_start(self, start: int, end: int) -> int:
        match = _ANCHOR_AND_TAG.match(self.text, start, end)
        assert match
        return match.end()

    def _scalar(self, event: Any) -> object:
        """Dates, and values under an application's own tag, stay text."""
        scalars: Any = self._scalars
        tag = event.tag or scalars.resolve(yaml.ScalarNode, event.value, event.implicit)
        if tag not in _TYPED_TAGS:
            return event.value
        try:
            return scalars.yaml_constructors[tag](scalars, yaml.ScalarNode(tag, event.value))
        except (ValueError, LookupError):
            cause = f"invalid YAML: a value is not a valid {tag.rpartition(':')[2]}"
            raise Unreadable(cause, self.line_at(event.start_mark.index)) from None

    def _collection(self, opening: Any, events: Iterator[Any], depth: int) -> _Item:
        start = opening.start_mark.index
        self.check_depth(depth, start)
        items = []
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            items.append(self._item(event, events, depth))
        size = 1 + sum(item.size for item in items)
        if size > MAX_EXPANDED_VALUES:
            cause = f"its aliases expand to more than {MAX_EXPANDED_VALUES:,} values"
            raise Unreadable(cause, self.line_at(start))
        node: ast.expr
        if isinstance(opening, yaml.MappingStartEvent):
            node = self._mapping(items)
        else:
            node = ast.List([item.node for item in items], ast.Load())
        self._homes.update((item.node, node) for item in items if not item.is_alias)
        # A block's own end lies past the comments that follow it.
        closing: Any = event
        end = closing.end_mark.index if opening.flow_style else items[-1].end
        return _Item(self.place(node, self._token_start(start, end), end), start, end, size)

    def _mapping(self, items: list[_Item]) -> ast.Dict:
        mapping = ast.Dict([], [])
        merged: list[ast.expr] = []
        for key, value in zip(items[::2], items[1::2], strict=True):
            if self.text[key.start : key.end] != "<<":
                self.add(mapping, key.node, value.node, Entry(key.start, key.end, value.end))
            elif isinstance(value.node, ast.List):
                merged += reversed(value.node.elts)
                written_here = (n for n in value.node.elts if self._homes.get(n) is value.node)
                self._homes.update(dict.fromkeys(written_here, mapping))
            else:
                merged.append(value.node)
        # Written keys beat merged ones wherever they stand, and in Python the last one wins.
        mapping.keys[:0] = [None] * len(merged)
        mapping.values[:0] = merged
        return mapping
