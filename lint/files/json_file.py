"""JSON files, and a way to step through JSON text that notebooks use too."""

import ast
import json
import re
from typing import Any

from opus_migrate.lint.files.data import TOO_DEEP, DataSource, Entry
from opus_migrate.lint.files.source import Unreadable

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
read_value = json.JSONDecoder().raw_decode


def load_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Unreadable(f"invalid JSON: {cause}", error.lineno) from None
    except ValueError:
        raise Unreadable("it has a number with too many digits") from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None


def next_token(text: str, offset: int) -> int:
    """Where the next value or closing bracket starts, in text that is known to be valid."""
    match = _BETWEEN_VALUES.match(text, offset)
    assert match
    return match.end()


class JsonSource(DataSource):
    def parse(self) -> ast.expr:
        if not self.text.strip():
            return self.place(ast.Dict([], []), 0, 0)
        load_json(self.text)
        return self._value(next_token(self.text, 0), 0)[0]

    def _value(self, start: int, depth: int) -> tuple[ast.expr, int]:
        text = self.text
        if text[start] not in "[{":
            scalar, end = read_value(text, start)
            return self.constant(scalar, start, end), end
        self.check_depth(depth + 1, start)
        node = ast.Dict([], []) if text[start] == "{" else ast.List([], ast.Load())
        end = start + 1
        while text[at := next_token(text, end)] not in "]}":
            first, end = self._value(at, depth + 1)
            if isinstance(node, ast.List):
                node.elts.append(first)
            else:
                key_end = end
                value, end = self._value(next_token(text, key_end), depth + 1)
                self.add(node, first, value, Entry(at, key_end, end))
        return self.place(node, start, at + 1), at + 1
