"""Prints a patch: exact bytes into a pipe, coloured and escaped on a terminal."""

from typing import TextIO

from opus_migrate.reports.text import printable

STYLES = {"+": "green", "-": "red", "@": "cyan", " ": "", "\\": "dim"}


def write_patch(patch: bytes, stream: TextIO) -> None:
    if not stream.isatty():
        stream.buffer.write(patch)
        stream.buffer.flush()
        return
    from rich.text import Text

    from opus_migrate.reports.terminal import Terminal

    lines = []
    for line in patch.decode("utf-8", "replace").split("\n") if patch else ():
        style = "bold" if line.startswith(("--- ", "+++ ")) else STYLES.get(line[:1], "bold")
        lines.append(Text(printable(line.removesuffix("\r").expandtabs(4)), style))
    Terminal(stream).show(lines)
