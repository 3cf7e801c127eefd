"""Styled lines, drawn with rich. Text is never read as markup."""

from typing import TextIO

from rich.console import Console
from rich.text import Text

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
NARROWEST = 30


class Terminal(Console):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(file=stream, markup=False, emoji=False, highlight=False)
        # Not `is_terminal`, which FORCE_COLOR sets in CI logs. Those keep one line a message.
        self.columns = max(self.width, NARROWEST) if stream.isatty() else None

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which means "there are findings".

    def show(self, lines: list[Text]) -> None:
        if lines:
            self.print(Text("\n").join(lines), soft_wrap=True)

    def hang(self, lead: Text, text: Text, indent: Text | None = None) -> list[Text]:
        """`lead` and `text`, wrapped between words so that a path stays whole and clickable."""
        if self.columns is None:
            return [lead + text]
        indent = Text(" " * lead.cell_len) if indent is None else indent
        lines, is_fresh = [lead.copy()], True
        for word in text.split(" "):
            if not is_fresh and lines[-1].cell_len + 1 + word.cell_len > self.columns:
                lines.append(indent.copy())
            elif not is_fresh:
                lines[-1].append(" ")
            lines[-1].append_text(word)
            is_fresh = False
        return lines
