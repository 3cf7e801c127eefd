"""What is timed, and the targets that the times are held against."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

RULE_PACK = Path(__file__).resolve().parent / "ast_grep_rules.yml"
FORMATS = ("full", "concise", "json", "github", "sarif", "gitlab", "rdjson", "markdown")
MOST_MEGABYTES = 500


class Job(NamedTuple):
    label: str
    tree: str
    command: Sequence[str | Path]
    writes: bool = False


class Part(NamedTuple):
    title: str
    jobs: Sequence[Job]
    # The most that the first job may take, as a multiple of the job with that label.
    targets: Sequence[tuple[str, float]] = ()


def all_parts(product: Sequence[str], tools: Path) -> dict[str, Part]:
    def ours(label: str, tree: str, *arguments: str) -> Job:
        writes = arguments[0] == "fix" and "--diff" not in arguments
        return Job(label, tree, [*product, *arguments], writes)

    def compared(tree: str) -> list[Job]:
        ruff = ["check", "--no-cache", "--isolated", "--output-format", "concise"]
        ast_grep = ["scan", "--rule", str(RULE_PACK), "--report-style", "short"]
        return [
            ours("check", tree, "check", "--output-format", "concise"),
            Job("ruff", tree, [tools / "ruff", *ruff]),
            Job("ast-grep", tree, [tools / "ast-grep", *ast_grep]),
        ]

    bare = Job("python -c pass", "small", [sys.executable, "-c", "pass"])
    hook = ("check", "--force-exclude", "desk/settings.py")
    return {
        "small": Part("A small project", [*compared("small"), bare], [(bare.label, 8)]),
        "ordinary": Part(
            "Ordinary Python with a small Claude app inside", compared("ordinary"), [("ruff", 0.5)]
        ),
        "llm": Part("LiteLLM with Pydantic AI", compared("llm"), [("ast-grep", 0.5), ("ruff", 1)]),
        "fix": Part(
            "fix and fix --diff",
            [
                ours(f"{' '.join(command)}, {tree}", tree, *command)
                for tree in ("small", "ordinary", "llm")
                for command in (("fix", "--diff"), ("fix",))
            ],
        ),
        "formats": Part(
            "Each report format, on 100 requests with three faults each",
            [ours(name, "requests-100", "check", "--output-format", name) for name in FORMATS],
        ),
        "notebook": Part(
            "A notebook with 20 MB of outputs",
            [ours(command, "notebook", command) for command in ("check", "fix")],
        ),
        "hook": Part(
            "The hook's command line, for a commit that changes only the model ID",
            [ours(tree, tree, *hook) for tree in ("small", "ordinary")],
        ),
        "scaling": Part(
            "fix on requests that share one model ID",
            [
                ours("1,000 in 500 files", "requests-1000", "fix"),
                ours("100 in 50 files", "requests-100", "fix"),
            ],
            [("100 in 50 files", 12)],
        ),
    }
