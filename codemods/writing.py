"""Puts changed files on disk: all of them, or none."""

import os
import shutil
import signal
import stat
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from opus_migrate.codemods.migration import FileChange


class WriteError(Exception):
    """The message names the file and the cause. Unless it says otherwise, no file was changed."""


class _Staged(NamedTuple):
    change: FileChange
    target: Path  # Where links lead.
    new: str
    old: str  # Written beforehand, so that a rollback needs no room on the disk.


def write_files(changes: Sequence[FileChange]) -> None:
    """Model IDs go last: if the process is killed, the rest still works on the old model."""
    in_order = sorted(changes, key=lambda change: change.has_model_id)
    with _signals_postponed() as signals, ExitStack() as temporary_files:
        staged: list[_Staged] = []
        replaced: list[_Staged] = []
        try:
            for change in in_order:
                with _step(change, signals):
                    staged.append(_stage(change, temporary_files))
            for file in staged:
                with _step(file.change, signals):
                    _check_unchanged(file)
            for file in staged:
                with _step(file.change, signals):
                    _check_unchanged(file)
                    replaced.append(file)  # First, in case the next line is cut short.
                    os.replace(file.new, file.target)
        except BaseException as error:
            _roll_back(replaced, error)
            raise


@contextmanager
def _signals_postponed() -> Iterator[list[int]]:
    """Ctrl-C must not strike in the middle of a step, of the rollback or of the clean-up."""
    received: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main_thread and signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _step(change: FileChange, signals: list[int]) -> Iterator[None]:
    try:
        if signals:
            raise OSError("the run was interrupted")
        yield
    except OSError as error:
        cause = error.strerror or error
        raise WriteError(f"cannot write {change.path}: {cause}") from error


def _stage(change: FileChange, temporary_files: ExitStack) -> _Staged:
    target = Path(os.path.realpath(change.path))
    status = target.stat()
    # Replacing a file needs no right to write to it, and root has that right anyway.
    if not os.access(target, os.W_OK) or not status.st_mode & (
        stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    ):
        raise OSError("it is read-only")

    def copy_with(data: bytes) -> str:
        descriptor, name = tempfile.mkstemp(".tmp", ".opus-migrate-", target.parent)
        temporary_files.callback(_remove, name)
        with open(descriptor, "wb") as file:
            file.write(data)
        if hasattr(os, "chown"):
            for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
                with suppress(OSError):  # Only root may give a file away.
                    os.chown(name, owner, group)
        shutil.copystat(target, name)
        return name

    new = copy_with(change.after)
    os.utime(new)  # With the old time, Python would go on using its cached bytecode.
    with open(new, "r+b") as file:
        os.fsync(file.fileno())
    return _Staged(change, target, new, copy_with(change.before))


def _remove(name: str) -> None:
    with suppress(OSError):
        os.unlink(name)


def _check_unchanged(file: _Staged) -> None:
    if file.target.read_bytes() != file.change.before:
        raise OSError("it was changed by something else during the run")


def _roll_back(replaced: list[_Staged], cause: BaseException) -> None:
    """Backwards, and no further than the first failure: a new ID needs the other new files."""
    while replaced:
        file = replaced[-1]
        try:
            if not os.path.exists(file.new):
                os.replace(file.old, file.target)
        except OSError as error:
            left = ", ".join(str(file.change.path) for file in replaced)
            raise WriteError(
                f"{cause}; then {file.change.path} could not be restored: {error.strerror}. "
                f"These files are changed: {left}"
            ) from error
        replaced.pop()
