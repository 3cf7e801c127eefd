"""Writes docs/rules/ from the rules' own files. Give another folder to write there instead."""

import sys
from pathlib import Path

from opus_migrate.reports.rule_page import HEADINGS, page
from opus_migrate.rules.catalog import RULES

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "rules"
NOTICE = "<!-- Written by scripts/write_rule_pages.py: edit the rule's file under rules/. -->\n\n"
INTRODUCTION = """\
# Rules

`opus-migrate rule NAME` prints the same pages. A name and a code work alike in flags, config and
ignore comments. A rule that holds keeps its [group](../groups.md) on the old model for as long as
one of its findings is left.
"""


def index() -> str:
    lines = [INTRODUCTION]
    for severity, heading in HEADINGS.items():
        lines += [f"## {heading}\n", "| Code | Rule | Reported when | Holds |", "|---|---|---|---|"]
        for rule in (rule for rule in RULES if rule.severity == severity):
            holds = "yes" if rule.holds or severity == "error" else "no"
            link = f"[{rule.name}]({rule.name}.md)"
            lines.append(f"| {rule.code} | {link} | {rule.summary} | {holds} |")
        lines.append("")
    return "\n".join(lines)


def main(folder: Path) -> None:
    pages = {"README.md": index()} | {f"{rule.name}.md": page(rule) for rule in RULES}
    folder.mkdir(parents=True, exist_ok=True)
    for path in folder.glob("*.md"):
        if path.name not in pages and path.read_text("utf-8").startswith(NOTICE):
            path.unlink()  # Its rule was renamed or removed.
    for name, text in pages.items():
        (folder / name).write_text(NOTICE + text, "utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
