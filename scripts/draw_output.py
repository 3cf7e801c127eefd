"""Draws docs/check.svg from a real run on examples/. Give another path to write there instead."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

ROOT = Path(__file__).resolve().parent.parent
ARGUMENTS = ("check", "--select", "thinking-disabled")
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
FONT_SIZE, CELL_WIDTH, LINE_HEIGHT, MARGIN = 14, 8.4, 19, 18
ANSI_COLOURS = [
    (72, 79, 88), (255, 123, 114), (86, 211, 100), (227, 179, 65),
    (121, 192, 255), (210, 168, 255), (86, 212, 221), (230, 237, 243),
]  # fmt: skip
THEME = TerminalTheme((22, 27, 34), (230, 237, 243), ANSI_COLOURS)


def coloured_output() -> str:
    environment = {
        key: value
        for key, value in os.environ.items()
        if key not in ("NO_COLOR", "TTY_COMPATIBLE", "COLORTERM")
    } | {"FORCE_COLOR": "1", "TERM": "xterm"}
    command = [sys.executable, "-m", "opus_migrate", *ARGUMENTS, "--exit-zero"]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def elements(line: Text, row: int) -> Iterator[str]:
    """Each run has its own place and width, so that carets line up in any font."""
    column = 0
    for text, style, _ in line.render(Console()):
        if shown := text.strip():
            x = MARGIN + (column + len(text) - len(text.lstrip())) * CELL_WIDTH
            colour = style.color.get_truecolor(THEME) if style and style.color else None
            weight = ' font-weight="bold"' if style and style.bold else ""
            yield (
                f'<text x="{x:.1f}" y="{MARGIN + FONT_SIZE + row * LINE_HEIGHT}" '
                f'textLength="{len(shown) * CELL_WIDTH:.1f}" '
                f'fill="{(colour or THEME.foreground_color).hex}"{weight}>'
                f"{escape(shown, quote=False)}</text>"
            )
        column += len(text)


def picture() -> str:
    prompt = Text.assemble(("$ ", "green"), (" ".join(["opus-migrate", *ARGUMENTS]), "bold"))
    lines = [prompt, *map(Text.from_ansi, coloured_output().splitlines())]
    width = round(2 * MARGIN + max(map(len, lines)) * CELL_WIDTH)
    height = 2 * MARGIN + len(lines) * LINE_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}" '
        'xml:space="preserve">',
        f'<rect width="100%" height="100%" rx="8" fill="{THEME.background_color.hex}"/>',
        *(element for row, line in enumerate(lines) for element in elements(line, row)),
        "</svg>",
    ]
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "check.svg"
    path.write_text(picture(), "utf-8", newline="\n")
