"""Standard output, standard error and report files."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from opus_migrate.errors import CommandError
from opus_migrate.reports.text import printable

PROGRESS_DELAY, PROGRESS_INTERVAL = 0.5, 0.1  # Seconds. A short run shows no progress.


def escape_what_consoles_cannot_encode() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def file_or(path: Path | None, stream: TextIO) -> Iterator[TextIO]:
    if path is None:
        yield stream
        stream.flush()  # So that what follows on the other stream comes after it.
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            yield file
    except OSError as error:
        raise CommandError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def progress_line(quiet: bool) -> Iterator[Callable[[str], None] | None]:
    """One line on a terminal that says what a long run is doing, and is wiped at the end."""
    if quiet or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
    due, is_drawn = time.monotonic() + PROGRESS_DELAY, False

    def draw(text: str) -> None:
        # ASCII keeps it to one cell a character, and spaces wipe a console that has no escapes.
        line = printable(text).encode("ascii", "replace").decode()
        print(f"\r{line[:width]:<{width}}\r", end="", file=sys.stderr, flush=True)

    def update(activity: str) -> None:
        nonlocal due, is_drawn
        if (now := time.monotonic()) >= due:
            due, is_drawn = now + PROGRESS_INTERVAL, True
            draw(activity)

    try:
        yield update
    finally:
        if is_drawn:
            draw("")
