"""The manual's pages, cut into sections and code blocks."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


class Block(NamedTuple):
    section: str
    language: str
    text: str

    @property
    def path(self) -> str | None:
        """The file that its first line names."""
        match = re.match(r"# ([\w./-]+\.\w+)\n", self.text)
        return match[1] if match else None


def read(name: str) -> str:
    return (ROOT / name).read_text("utf-8")


def _blocks(page: Path) -> list[Block]:
    found, heading = [], ""
    pattern = r"(?ms)^#+ (?P<heading>[^\n]+)|^```(?P<language>\w*)\n(?P<text>.*?)^```$"
    for match in re.finditer(pattern, page.read_text("utf-8")):
        if match["heading"]:
            heading = match["heading"]
        else:
            found.append(Block(f"{page.name}: {heading}", match["language"], match["text"]))
    return found


BLOCKS = [block for page in PAGES for block in _blocks(page)]


def blocks_in(language: str) -> list[Block]:
    return [block for block in BLOCKS if block.language == language]


def table(name: str, header: str) -> list[list[str]]:
    """The cells of the table whose header row starts with these cells."""
    rows = read(name).split(f"\n| {header} |", 1)[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in row.strip("|").split(" | ")] for row in rows]


def first_column(name: str, header: str) -> set[str]:
    return {word for row in table(name, header) for word in re.findall(r"`([\w-]+)", row[0])}
