"""A patch that `git apply` turns into exactly the bytes that `fix` would write."""

import difflib
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from opus_migrate.codemods.migration import FileChange


def unified_diff(changes: Iterable[FileChange], base: Path) -> bytes:
    """The patch applies in `base`. Files with secrets are left out: context would show them."""
    shown = (change for change in changes if not change.secret_rows)
    return b"".join(line for change in shown for line in _file_diff(change, base))


def _file_diff(change: FileChange, base: Path) -> Iterator[bytes]:
    # Git does not patch through a link.
    relative = os.path.relpath(os.path.realpath(change.path), os.path.realpath(base))
    name = os.fsencode(relative.replace(os.sep, "/"))
    # There is no `diff --git` line: with one, git takes names to start at the top of the work
    # tree, and in a folder below it skips them without a word.
    before, after = (io.BytesIO(data).readlines() for data in (change.before, change.after))
    names = _header_name(b"a/" + name), _header_name(b"b/" + name)
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _header_name(name: bytes) -> bytes:
    escaped = re.sub(rb'[\x00-\x1f"\\\x7f]', lambda byte: b"\\%03o" % ord(byte[0]), name)
    if escaped != name or name.endswith(b" "):
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name
