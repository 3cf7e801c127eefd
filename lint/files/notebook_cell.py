"""The source of one notebook cell: where its characters lie in the JSON, and how to edit them."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from opus_migrate.lint.files.json_file import next_token, read_value
from opus_migrate.lint.files.magics import MASK
from opus_migrate.lint.files.source import Edit, Unreadable, splice

_STRING = re.compile(r'"(?:\\.|[^"\\])*+"')
_NEXT_STRING = r'"\s*,\s*"'
_CARRIAGE_RETURN, _LINE_FEED = r"(?:\\r|\\u000[dD])", r"(?:\\n|\\u000[aA])"
_LINE_END = rf"{_CARRIAGE_RETURN}(?:(?:{_NEXT_STRING})*{_LINE_FEED})?|{_LINE_FEED}"
# One character of a cell's text, and the step to the list's next string if one follows it.
_CHARACTER = re.compile(
    rf"(?:{_LINE_END}|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.)(?:{_NEXT_STRING})*"
)


def _members(text: str, start: int) -> Iterator[tuple[str, int]]:
    """Each key of a JSON object with its value's offset, and last "" with the object's end."""
    end = start + 1
    while text[at := next_token(text, end)] != "}":
        key, end = read_value(text, at)
        at = next_token(text, end)
        yield key, at
        end = read_value(text, at)[1]
    yield "", at + 1


def source_offsets(text: str) -> list[int | None]:
    """Where each cell's `source` starts in the JSON of a valid notebook."""
    end = dict(_members(text, next_token(text, 0)))["cells"] + 1
    offsets = []
    while text[at := next_token(text, end)] != "]":
        members = dict(_members(text, at))
        offsets.append(members.get("source"))
        end = members[""]
    return offsets


class CellSource:
    """`code` is the cell's text, with masks and "\\n" line ends. It is not empty."""

    def __init__(self, json_text: str, offset: int, code: str) -> None:
        self._json, self._offset, self._code = json_text, offset, code
        source, end = read_value(json_text, offset)
        self._text = "".join(source)
        self._strings = [s for s in _STRING.finditer(json_text, offset, end) if s[0] != '""']
        self._first, self._last = self._strings[0].start() + 1, self._strings[-1].end() - 1

    @cached_property
    def offsets(self) -> list[int]:
        """For each index of `code`, and for its end, the index in the JSON."""
        characters = _CHARACTER.finditer(self._json, self._first, self._last)
        offsets = [*(character.start() for character in characters), self._last]
        for mask in MASK.finditer(self._code):
            offsets[mask.start() : mask.start()] = [offsets[mask.start()]] * len(mask[0])
        return offsets

    def json_edit(self, edits: Sequence[Edit], ascii_only: bool) -> Edit:
        """Turn edits of `code + "\\n"` into one edit of the JSON."""
        edited = splice(self._code + "\n", edits)
        if len(MASK.findall(edited)) < len(MASK.findall(self._code)):
            raise Unreadable("the rewrite would remove an IPython magic")
        step = self._step_to_next_string()
        newline = (r"\r\n" if "\r\n" in self._text else r"\n") + step
        body = self._json[self._first : self._last] + step * self._text.endswith("\n")
        strings = body + newline
        offsets = [at - self._first if at < self._last else len(body) for at in self.offsets]
        offsets.append(len(strings))

        def encode(text: str) -> str:
            lines = MASK.sub("", text).split("\n")
            return newline.join(json.dumps(line, ensure_ascii=ascii_only)[1:-1] for line in lines)

        strings = splice(strings, [Edit(offsets[a], offsets[b], encode(t)) for a, b, t in edits])
        # The last line end is only the module's, and Jupyter writes no empty last string.
        last_line_end = f"(?:{_LINE_END})?" if edited.endswith("\n") else ""
        tail = rf"(?:{_NEXT_STRING})*{last_line_end}(?:{_NEXT_STRING})*\Z"
        return Edit(self._first, self._last, re.sub(tail, "", strings, count=1))

    def _step_to_next_string(self) -> str:
        """What ends one string of the list and starts another. Empty if there is no list."""
        if self._json[self._offset] != "[":
            return ""
        if step := re.compile(_NEXT_STRING).match(self._json, self._strings[0].end() - 1):
            return step[0]
        indent = self._json[self._offset + 1 : self._json.index('"', self._offset)]
        space = " " if self._json[self._offset - 1] == " " else ""
        return f'",{indent or space}"'
