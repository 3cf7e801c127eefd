"""The entry point: runs one command, and turns every way it can end into an exit status."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from opus_migrate.arguments import parse_arguments
from opus_migrate.errors import CommandError
from opus_migrate.streams import escape_what_consoles_cannot_encode, say

FAILED, INTERRUPTED, PIPE_CLOSED = 2, 130, 141  # The last two are what a shell reports.


def run_and_exit() -> NoReturn:
    """The command. Syntax trees live until it ends, so freeing memory only costs time."""
    gc.disable()
    status = main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    escape_what_consoles_cannot_encode()
    try:
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        status: int = import_module(f"opus_migrate.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except (CommandError, OSError) as error:
        say(f"opus-migrate: error: {error}")
        return FAILED
    except Exception:
        # Python's own status for a crash is 1, which CI would read as "there are findings".
        sys.excepthook(*sys.exc_info())
        say("opus-migrate: error: this is a bug in opus-migrate; please report the lines above")
        return FAILED
    return status
