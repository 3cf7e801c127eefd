"""Wording and escaping that every report shares."""

import os
import re
from pathlib import Path, PurePath

from opus_migrate.lint.files.source import Span

# Control characters, those that reorder text, and the bracket of `##[command]`, which GitHub's
# and Azure's runners obey anywhere in a line.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|(?<=##)\\[|(?<=##vso)\\["


def printable(text: str) -> str:
    """One line that a terminal or a CI log shows, and does not act on."""
    return text if text.isprintable() and "##" not in text else re.sub(_UNPRINTABLE, _escape, text)


def _escape(match: re.Match[str]) -> str:
    return "\\x5b" if match[0] == "[" else match[0].encode("unicode_escape").decode()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def relative_to(path: PurePath, base: PurePath) -> PurePath:
    """A path outside `base` stays absolute."""
    return path.relative_to(base) if path.is_relative_to(base) else path


def shown_path(path: Path) -> str:
    text = str(relative_to(path, Path.cwd()))
    # At the start of a line, `::` would begin a workflow command.
    return os.path.join(os.curdir, text) if text.lstrip().startswith("::") else text


def at_row(span: Span) -> str:
    return f"{shown_path(span.source.path)}:{span.location.row}"


def at_column(span: Span) -> str:
    return f"{at_row(span)}:{span.location.column}"


def first_few(items: list[str], limit: int = 3) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more
