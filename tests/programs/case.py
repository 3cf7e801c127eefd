"""Reads the case files. README.md describes their format."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "cases"
HEADERS = {
    "why", "expect", "rules", "may", "notes", "quiet", "script", "answer", "input", "wire", "logs",
    "keep", "secret", "refusal", "saved", "paths", "group", "swap",
}  # fmt: skip


@dataclass
class Case:
    name: str
    header: list[tuple[str, str]]
    files: dict[str, bytes]

    @classmethod
    def read(cls, path: Path) -> "Case":
        head, *rest = re.split(r"(?m)^-- (\S+) --\n", path.read_text("utf-8"))
        header = [line.partition(": ")[::2] for line in head.splitlines()]
        # A mistyped header would drop its expectation without a word.
        if unknown := {key for key, _ in header} - HEADERS:
            raise ValueError(f"{path}: unknown headers {sorted(unknown)}")
        saved = dict(header).get("saved", "utf-8").split()
        newline = "\r\n" if "crlf" in saved else "\n"
        texts = (text.replace("\n", newline).encode(saved[0]) for text in rest[1::2])
        files = dict(zip(rest[::2], texts, strict=True))
        return cls(f"{path.parent.name}/{path.stem}", header, files)

    def lines(self, key: str) -> list[str]:
        return [value for name, value in self.header if name == key]

    def words(self, key: str) -> list[str]:
        return " ".join(self.lines(key)).split()

    @property
    def kind(self) -> str:
        [kind] = self.words("expect")
        assert kind in ("migrate", "hold", "leave"), f"{self.name}: cannot expect {kind}"
        return kind

    @property
    def forced(self) -> bool:
        return "forced-tool-choice" in self.words("rules")

    @property
    def groups(self) -> list[str]:
        """The markers that keep a case with heavy libraries out of the default run."""
        return self.words("group") or ["frameworks"] * self.name.startswith("frameworks/")


CASES = [Case.read(path) for path in sorted(FOLDER.glob("*/*.txt"))]


def for_each(cases: list[Case]) -> pytest.MarkDecorator:
    parameters = [
        pytest.param(case, id=case.name, marks=[getattr(pytest.mark, g) for g in case.groups])
        for case in cases
    ]
    return pytest.mark.parametrize("case", parameters)
