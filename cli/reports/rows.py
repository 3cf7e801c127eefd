"""Follows a span's row into another version of its file, before or after a migration."""

from bisect import bisect_right
from functools import lru_cache

from opus_migrate.lint.files.source import Span


def row_in(data: bytes, span: Span) -> int:
    row = span.location.row
    if data == span.source.data:
        return row
    blocks = _blocks(span.source.data, data)
    old_start, new_start, new_end = blocks[bisect_right(blocks, row - 1, key=lambda b: b[0]) - 1]
    return min(new_start + row - old_start, max(new_end, new_start + 1))


@lru_cache(maxsize=64)
def _blocks(old: bytes, new: bytes) -> list[tuple[int, int, int]]:
    """For each run of equal or changed lines: where it starts in `old`, and its bounds in `new`."""
    from difflib import SequenceMatcher

    opcodes = SequenceMatcher(None, old.splitlines(), new.splitlines()).get_opcodes()
    return [(start, new_start, new_end) for _, start, _, new_start, new_end in opcodes]
