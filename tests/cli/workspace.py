"""A scratch project, and the ways to run the command in it."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from opus_migrate.main import main

COMMAND = (sys.executable, "-m", "opus_migrate")
REPOSITORY = Path(__file__).parents[2]


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Workspace:
    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode())

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def run(self, *arguments, stdin="", encoding="utf-8"):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding, newline="\n") for _ in range(2))
        given = io.TextIOWrapper(io.BytesIO(stdin.encode()))
        with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", given):
            try:
                status = main(arguments)
            except SystemExit as ending:
                status = ending.code
        out.flush()
        err.flush()
        return Result(status, *(stream.buffer.getvalue().decode(encoding) for stream in (out, err)))

    def report(self, output_format, *arguments):
        return self.run("check", "--output-format", output_format, *arguments)

    def codes(self, *arguments):
        """The code of each finding that `check` shows."""
        result = self.report("concise", "--quiet", *arguments)
        assert result.status in (0, 1), result.err
        return [line.split()[1] for line in result.out.splitlines()]

    def on_terminal(self, *arguments, columns=100, command=COMMAND, **variables):
        """Everything that the command sends to a real terminal."""
        termios = pytest.importorskip("termios")
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (24, columns))
        environment = os.environ | {"TERM": "xterm"} | variables
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen([*command, *arguments], env=environment, **streams):
            os.close(theirs)
            shown = b""
            with suppress(OSError):  # Linux's way to say that the other end has closed.
                while chunk := os.read(ours, 65536):
                    shown += chunk
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")
