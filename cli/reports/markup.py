"""Keeps text from the user's files inert where a code host renders it."""

import re

from opus_migrate.reports.text import printable

_CODE_SPAN = re.compile(r"(?<!`)(`[^`]+`)(?!`)")
# An underscore within a word is not emphasis, and `max_tokens` should stay readable unrendered.
_SYNTAX = re.compile(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_MENTION = re.compile(r"(?<=@)(?=\w)")
_TAG_OR_LINK = re.compile(r"(?<=<)(?=[A-Za-z/!?])|(?<=\])(?=\()")
_ZERO_WIDTH_SPACE = "\u200b"


def prose(text: str) -> str:
    """One line of Markdown in which only `code spans` mean anything."""
    pieces = _CODE_SPAN.split(printable(text))
    pieces[::2] = (
        _MENTION.sub(_ZERO_WIDTH_SPACE, _SYNTAX.sub(r"\\\g<0>", piece)) for piece in pieces[::2]
    )
    return "".join(pieces)


def code(text: str) -> str:
    """A Markdown code span."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, pad = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{pad}{printable(text)}{pad}{fence}"


def plain(text: str) -> str:
    """For a field with no escapes, which some viewers show as it is and others render."""
    return _TAG_OR_LINK.sub(_ZERO_WIDTH_SPACE, printable(text))
