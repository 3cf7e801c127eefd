"""Wall time and peak memory of a command, on Linux and macOS."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Result(NamedTuple):
    seconds: float
    megabytes: float  # Of the largest single process.
    failure: str | None = None


def run_once(command: Sequence[str | Path], folder: Path, limit: float) -> Result:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True
        )
        timer = threading.Timer(limit, _stop, [process.pid])
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            _stop(process.pid)  # In its own session, it did not see the Ctrl-C.
            raise
        finally:
            timer.cancel()
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        failure = None
        if seconds >= limit:
            failure = "stopped at the time limit"
        elif process.returncode not in (0, 1):  # All three tools exit with 1 for findings.
            errors.seek(0)
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            failure = f"exit status {process.returncode}: {last_line}"
    return Result(seconds, usage.ru_maxrss * RSS_UNIT / 1e6, failure)


def summarise(results: Sequence[Result]) -> Result:
    """The median time and the highest peak, or the first failure."""
    failed = next((result for result in results if result.failure), None)
    seconds = statistics.median(result.seconds for result in results)
    return failed or Result(seconds, max(result.megabytes for result in results))


def _stop(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
