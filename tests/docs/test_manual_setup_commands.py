"""The `sh` blocks, which install things. Those that start the test suite are CI's own steps."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from .manual import ROOT, blocks_in, first_column, read
from .shell import output, run

COMMANDS = [line for block in blocks_in("sh") for line in block.text.splitlines()]
[QUICK_START] = [command for command in COMMANDS if "pip install" in command]


@pytest.mark.packaging
def test_quick_start_installs_and_runs_on_the_example(tmp_path: Path) -> None:
    for name in output("git ls-files --cached --others --exclude-standard", ROOT).splitlines():
        if (ROOT / name).is_file():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / name)
    assert "`opus-migrate fix` migrates all 3." in output(f"git init -q && {QUICK_START}", tmp_path)


@pytest.mark.packaging
def test_benchmark_runs_its_smallest_part(tmp_path: Path) -> None:
    cache = shlex.quote(str(tmp_path))
    report = run(f"python -m benchmarks --part small --runs 1 --cache {cache}", ROOT).stdout
    assert re.search(r"check / python -c pass: \d", report), report
    assert "exit status" not in report


def test_benchmark_options_are_all_documented() -> None:
    flags = set(re.findall(r"--[\w-]+", output("python -m benchmarks --help", ROOT)))
    assert flags - {"--help"} == first_column("docs/measurements.md", "Option")


@pytest.mark.parametrize("command", [c for c in COMMANDS if c != QUICK_START])
def test_command_names_what_exists(command: str) -> None:
    paths = re.findall(r"(?:scripts|tests|\.ci)/\S+|benchmarks", command)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert all(group in read(".ci/run") for group in re.findall(r"--group (\S+)", command))
