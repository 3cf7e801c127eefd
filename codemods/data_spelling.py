"""How a new value is written in each format of data file."""

import ast
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from opus_migrate.lint.files.data import DataSource
from opus_migrate.lint.files.env_file import EnvSource
from opus_migrate.lint.files.json_file import JsonSource
from opus_migrate.lint.files.toml_file import TomlSource

_NEEDS_NO_QUOTES = re.compile(r"\w[\w./:@+-]*")


def indent_step(source: DataSource) -> str:
    """What the file adds for each level of nesting."""
    match = re.search(r"(?<![^\r\n])([ \t]*+)[^\r\n]*[:{]\s*[\r\n]\1([ \t]+)[\w\"']", source.text)
    return match[2] if match else "  "


class Spelling(NamedTuple):
    source: DataSource
    quote: str  # Empty for none.
    space: str = " "  # After a comma or a colon.

    def scalar(self, value: object) -> str:
        text = json.dumps(value, ensure_ascii=False)
        if not isinstance(value, str):
            return text
        if self.quote == "'" and "'" not in value and value.isprintable():
            return f"'{value}'"
        return value if not self.quote and _NEEDS_NO_QUOTES.fullmatch(value) else text

    def key(self, name: str) -> str:
        is_bare = re.fullmatch(r"[\w-]+", name, re.ASCII) and not isinstance(
            self.source, JsonSource
        )
        return name if is_bare else json.dumps(name, ensure_ascii=False)

    @property
    def separator(self) -> str:
        if isinstance(self.source, EnvSource):
            return "="
        return " = " if isinstance(self.source, TomlSource) else f":{self.space}"

    def inline(self, value: object) -> str:
        comma = f",{self.space}"
        if isinstance(value, list):
            return f"[{comma.join(map(self.inline, value))}]"
        if not isinstance(value, dict):
            return self.scalar(value)
        pad = " " if value and isinstance(self.source, TomlSource) else ""
        return f"{{{pad}{comma.join(self.pair(*pair) for pair in value.items())}{pad}}}"

    def pair(self, key: str, value: object) -> str:
        return self.key(key) + self.separator + self.inline(value)

    def yaml_lines(self, key: str, value: object) -> list[str]:
        if not value or not isinstance(value, dict):
            return [self.pair(key, value)]
        step = indent_step(self.source)
        nested = (step + line for pair in value.items() for line in self.yaml_lines(*pair))
        return [f"{self.key(key)}:", *nested]

    def json_lines(self, key: str, value: object) -> list[str]:
        text = json.dumps(value, ensure_ascii=False, indent=indent_step(self.source))
        return (self.key(key) + self.separator + text).split("\n")


def spellings(source: DataSource, beside: ast.AST) -> Iterator[Spelling]:
    """The style of the nearest string, then double quotes, in which anything can be said."""
    strings = (
        node
        for top in (beside, source.parents[beside])
        for node in (top.values if isinstance(top, ast.Dict) else [top])
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    first = next((source.code(node)[:1] for node in strings), "")
    needs_quotes = isinstance(source, JsonSource | TomlSource)
    is_minified = isinstance(source, JsonSource) and not re.search(r'":\s', source.text)
    for quote in (first if first in ("'", '"') else '"' * needs_quotes, '"'):
        yield Spelling(source, quote, "" if is_minified else " ")
