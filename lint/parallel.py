"""Spreads a search through many files over the cores."""

import marshal
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

Found = TypeVar("Found")
MIN_BYTES_FOR_A_WORKER = 4_000_000


def search_files(
    files: Mapping[str, bytes], search: Callable[[str, bytes], Found], workers: int | None
) -> dict[str, Found]:
    """The results that are not empty, in the files' order. They must be plain data.

    A forked worker shares the bytes that are already read, where a pool would have to copy them.
    """
    if workers is None:
        workers = min(os.cpu_count() or 1, sum(map(len, files.values())) // MIN_BYTES_FOR_A_WORKER)
    count = max(workers, 1) if hasattr(os, "fork") else 1
    items = list(files.items())

    def share(index: int) -> dict[str, Found]:
        return {
            path: result for path, data in items[index::count] if (result := search(path, data))
        }

    children = [_start(partial(share, index)) for index in range(1, count)]
    found = share(0)
    for index, (child, pipe) in enumerate(children, 1):
        with open(pipe, "rb") as answer:
            data = answer.read()
        has_failed = os.waitpid(child, 0)[1]
        found |= share(index) if has_failed else marshal.loads(data)
    return {path: found[path] for path in files if path in found}


def _start(work: Callable[[], Any]) -> tuple[int, int]:
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, reading
    try:
        os.close(reading)
        with open(writing, "wb") as answer:
            marshal.dump(work(), answer)
        os._exit(0)
    finally:
        os._exit(1)
