"""The manual's tables, links and generated files agree with the product."""

import json
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from opus_migrate import __version__
from opus_migrate.config import KEYS
from opus_migrate.lint.models import BY_ID, parse_id
from opus_migrate.reports import FORMATS

from .manual import PAGES, ROOT, first_column, read, table
from .shell import output


def contents(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_rule_pages_are_current(tmp_path: Path) -> None:
    script = "python scripts/write_rule_pages.py"
    output(f"{script} {shlex.quote(str(tmp_path))}", ROOT)
    assert contents(ROOT / "docs/rules") == contents(tmp_path), f"run `{script}`"


def test_picture_is_current(tmp_path: Path) -> None:
    script, picture = "python scripts/draw_output.py", tmp_path / "check.svg"
    output(f"{script} {shlex.quote(str(picture))}", ROOT)
    assert read("docs/check.svg") == picture.read_text("utf-8"), f"run `{script}`"


def test_flags_are_all_documented() -> None:
    helps = output("opus-migrate check --help && opus-migrate fix --help", ROOT)
    flags = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", helps)) - {"-h", "--help"}
    documented = first_column("docs/command-line.md", "Flag")
    assert documented == {flag for flag in flags if not flag.startswith("--no-")}


def test_keys_formats_and_inputs_are_all_documented() -> None:
    assert first_column("docs/configuration.md", "Key") == KEYS.keys()
    assert first_column("docs/output-formats.md", "Format") == FORMATS.keys()
    assert first_column("docs/ci.md", "Input") == set(yaml.safe_load(read("action.yml"))["inputs"])


def test_json_keys_are_all_documented(example: Path) -> None:
    findings = json.loads(output("opus-migrate check --output-format json -q -e", example))
    assert first_column("docs/output-formats.md", "Key") == findings[0].keys()


@pytest.mark.parametrize("row", table("docs/limits.md", "Limit"), ids=lambda row: row[-1])
def test_limit_is_the_constant(row: list[str]) -> None:
    module, _, name = row[-1].strip("`").rpartition(".")
    assert f"{getattr(import_module(f'opus_migrate.{module}'), name):,}" == row[1]


@pytest.mark.parametrize(("before", "after"), table("docs/libraries.md", "Before"))
def test_id_moves_as_shown(before: str, after: str) -> None:
    model_id = parse_id(before.strip("`"))
    assert model_id
    assert model_id.moved_to(BY_ID["claude-opus-5-5"]) == after.strip("`")


def test_versions_are_those_in_the_adapters() -> None:
    source = "".join(path.read_text("utf-8") for path in (ROOT / "lint/libraries").glob("*.py"))
    documented = {row[1] for row in table("docs/libraries.md", "Package")}
    assert documented == set(re.findall(r'"(\d+\.\d+\.\d+)"', source))


def test_changelog_starts_with_this_version() -> None:
    assert re.findall(r"(?m)^## (.*)", read("CHANGELOG.md"))[0] == __version__


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs/rules/README.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page: Path) -> None:
    for name, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_readme_lists_every_page() -> None:
    pages = [f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")]
    assert [page for page in pages if f"({page})" not in read("README.md")] == []
