"""Reads the files in tests/fixtures, whose README.md describes their format."""

import re
from dataclasses import dataclass
from pathlib import Path

from opus_migrate.lint.options import Options
from opus_migrate.rules.catalog import RULES

FOLDER = Path(__file__).parents[1] / "fixtures"
HEADERS = {
    "why", "held-by", "says", "never-says",
    "target", "assume-model", "select", "ignore", "paths", "unsafe-fixes", "min-max-tokens",
}  # fmt: skip
MARKER = re.compile(r"(?m)  <~ (.+)$")
SEVERITY = {rule.name: rule.severity for rule in RULES}

Expected = tuple[str, int, str, str]  # A file, a row, a rule and a severity.


@dataclass
class Fixture:
    rule: str
    name: str
    header: list[tuple[str, str]]
    before: dict[str, str]
    after: dict[str, str]  # Only the files that change.
    findings: list[Expected]

    @classmethod
    def read(cls, path: Path) -> "Fixture":
        head, *rest = re.split(r"(?m)^-- (.+) --\n", path.read_text("utf-8"))
        header = [line.partition(": ")[::2] for line in head.splitlines()]
        # A mistyped header would drop its expectation without a word.
        if unknown := {key for key, _ in header} - HEADERS:
            raise ValueError(f"{path}: unknown headers {sorted(unknown)}")
        fixture = cls(path.parent.name, path.stem, header, {}, {}, [])
        for name, text in zip(rest[::2], rest[1::2], strict=True):
            if name.startswith("after "):
                fixture.after[name.removeprefix("after ")] = text
                continue
            fixture.before[name] = MARKER.sub("", text)
            for marker in MARKER.finditer(text):
                row = text.count("\n", 0, marker.start()) + 1
                for rule, _, severity in (word.partition(":") for word in marker[1].split()):
                    fixture.findings.append((name, row, rule, severity or SEVERITY[rule]))
        return fixture

    def __str__(self) -> str:
        return f"{self.rule}/{self.name}"

    def lines(self, key: str) -> list[str]:
        return [value for name, value in self.header if name == key]

    def words(self, key: str) -> list[str]:
        return " ".join(self.lines(key)).split()

    @property
    def fires(self) -> bool:
        return any(rule == self.rule for _, _, rule, _ in self.findings)

    def write(self, root: Path) -> Options:
        """Puts the project on disk, and returns the run that the header asks for."""
        for name, text in self.before.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        header = dict(self.header)
        options = Options(root, tuple(root / name for name in self.words("paths")) or (root,))
        return options._replace(
            target=header.get("target", options.target),
            assume_model=header.get("assume-model"),
            select=frozenset(self.words("select")) or None,
            ignore=frozenset(self.words("ignore")),
            unsafe_fixes="unsafe-fixes" in header,
            min_max_tokens=int(header.get("min-max-tokens", options.min_max_tokens)),
        )


FIXTURES = [Fixture.read(path) for path in sorted(FOLDER.glob("*/*.txt"))]
