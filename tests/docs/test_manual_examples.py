"""Every example in the manual does what the page shows."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from .manual import BLOCKS, ROOT, blocks_in, read
from .shell import output, run

LOWER_LAYERS = ("codemods", "lint", "rules")
TRANSCRIPTS = list(dict.fromkeys(block.section for block in blocks_in("console")))


def extended_product(files: dict[str, str], folder: Path) -> str:
    """A shell function that stands for the product with these source files added."""
    package = shutil.copytree(ROOT / "cli", folder / "opus_migrate")
    for layer in LOWER_LAYERS:
        shutil.copytree(ROOT / layer, package / layer)
    for path, text in files.items():
        (package / path).write_text(text)
    # With -S, an editable install cannot put the checkout before the copy.
    search_path = shlex.quote(os.pathsep.join([str(folder), *sys.path]))
    return f'opus-migrate() {{ PYTHONPATH={search_path} python -S -m opus_migrate "$@"; }}; '


@pytest.mark.parametrize("section", TRANSCRIPTS)
def test_transcript(section: str, example: Path, tmp_path: Path) -> None:
    blocks = [block for block in BLOCKS if block.section == section]
    files = {block.path: block.text for block in blocks if block.path}
    prelude = ""
    if any(path.startswith(LOWER_LAYERS) for path in files):
        prelude = extended_product(files, tmp_path / "product")
    else:
        for path, text in files.items():
            (example / path).write_text(text)
    transcript = "".join(block.text for block in blocks if block.language == "console")
    for step in re.split(r"(?m)^\$ ", transcript)[1:]:
        command, _, shown = step.partition("\n")
        done = run(prelude + command, example)
        is_refused = shown.startswith("opus-migrate: error")
        assert done.returncode in ((2,) if is_refused else (0, 1)), done.stdout
        pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown or "...")))
        assert re.fullmatch(pattern, done.stdout, re.DOTALL), f"$ {command}\n{done.stdout}"


def test_before_and_after_is_what_fix_writes(example: Path) -> None:
    patch = output("opus-migrate fix --diff --exit-zero", example)
    [shown] = blocks_in("diff")
    assert shown.text in patch


def test_example_project_migrates_fully(example: Path) -> None:
    assert "4 requests: 3 on Opus 5.5, 1 on other models" in output("opus-migrate fix", example)
    assert output("opus-migrate fix --diff --quiet", example) == ""


def test_hook_snippets_run(example: Path) -> None:
    hooks = {hook["id"]: hook for hook in yaml.safe_load(read(".pre-commit-hooks.yaml"))}
    configs = [yaml.safe_load(block.text) for block in blocks_in("yaml") if block.path]
    uses = [use for config in configs for repo in config["repos"] for use in repo["hooks"]]
    assert {use["id"] for use in uses} == hooks.keys()
    for use in uses:
        command = f"{hooks[use['id']]['entry']} {shlex.join(use.get('args', []))} --exit-zero"
        assert "4 requests" in output(command, example)


def test_action_snippet_gives_every_input_that_has_no_default() -> None:
    [snippet] = [yaml.safe_load(block.text) for block in blocks_in("yaml") if not block.path]
    [step] = [step for step in snippet["steps"] if "opus-migrate@" in step["uses"]]
    inputs = yaml.safe_load(read("action.yml"))["inputs"]
    required = {name for name in inputs if "default" not in inputs[name]}
    assert required <= set(step.get("with", ())) <= inputs.keys()


def test_model_row_is_quoted_from_the_table() -> None:
    [row] = [block for block in blocks_in("python") if not block.path]
    assert row.text.strip() in read("lint/models.py")


def test_no_block_is_of_a_kind_that_nothing_runs() -> None:
    assert {block.language for block in BLOCKS} <= {
        *("console", "diff", "python", "sh", "toml", "yaml")
    }
    saved = [block for block in BLOCKS if block.path and block.language != "yaml"]
    assert {block.section for block in saved + blocks_in("toml")} <= set(TRANSCRIPTS)
