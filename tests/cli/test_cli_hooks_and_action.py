"""The pre-commit hooks, the GitHub Action and the example workflows."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from opus_migrate.arguments import parse_arguments

from .samples import BROKEN, CLEAN, HEADER, NEW, OLD_ID, SPLIT, request
from .workspace import REPOSITORY

HOOKS = {
    hook["id"]: hook for hook in yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
}
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
SCRIPT = REPOSITORY / "action" / "run.py"
HOMES_OF_AN_ID = (
    "src/a.py a.ipynb a.yml a.yaml a.toml a.json .env app/.env.example prod.env "
    ".claude/settings.json .claude/agents/a.md CLAUDE.md uv.lock requirements/base.txt"
)


@pytest.mark.parametrize("hook", HOOKS)
def test_hooks_run_on_any_file_that_can_matter(hook):
    pattern = re.compile(HOOKS[hook]["files"])
    assert [name for name in HOMES_OF_AN_ID.split() if not pattern.search(name)] == []
    assert not any(map(pattern.search, ["README.md", "logo.png", "notes.txt"]))
    assert HOOKS[hook]["require_serial"]


def run_hook(project, hook, *committed):
    _, *arguments = shlex.split(HOOKS[hook]["entry"])
    return project.run(*arguments, *(committed if HOOKS[hook].get("pass_filenames", True) else ()))


def test_the_check_hook_catches_a_commit_that_changes_only_the_id(project):
    project.write(SPLIT | {"settings.py": f"MODEL = {NEW}\n"})
    status, out, _ = run_hook(project, "opus-migrate", "settings.py")
    assert status == 1
    assert "--> app.py:12:9" in out


def test_the_fix_hook_reaches_files_outside_the_commit(project):
    project.write(SPLIT)
    assert run_hook(project, "opus-migrate-fix", "settings.py").status == 0
    assert NEW in project.read("settings.py")
    assert "disabled" not in project.read("app.py")


@pytest.fixture
def runner(tmp_path):
    """The files and variables that GitHub gives a step."""
    variables = {name: str(tmp_path / name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
    for path in variables.values():
        Path(path).touch()
    return os.environ | variables | {"RUNNER_TEMP": str(tmp_path)}


def run_action(runner, **inputs):
    environment = runner | {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
    command = [sys.executable, "-I", SCRIPT]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    summary = Path(runner["GITHUB_STEP_SUMMARY"]).read_text("utf-8")
    return done.returncode, done.stdout + done.stderr, summary


def test_the_action_annotates_and_summarises_and_changes_nothing(project, runner):
    project.write({"my app.py": BROKEN, "other.py": BROKEN, "json.py": "raise SystemExit(9)"})
    status, log, summary = run_action(runner, paths="'my app.py'\njson.py")
    assert (status, project.read("my app.py")) == (1, BROKEN)
    assert log.startswith("::error title=")
    assert "other.py" not in log + summary
    outputs = dict(re.findall("(.*?)=(.*)", Path(runner["GITHUB_OUTPUT"]).read_text()))
    assert outputs.keys() == ACTION["outputs"].keys()
    assert summary.startswith(Path(outputs["report"]).read_text())
    assert f"```diff\n{Path(outputs['patch']).read_text()}```" in summary


@pytest.mark.parametrize(
    ("code", "inputs", "status"),
    [
        (CLEAN, {}, 0),
        (CLEAN, {"target": "claude-opus-5-6"}, 1),
        (OLD_ID, {"fail_on": "error"}, 0),
        (BROKEN, {"fail_on": "never"}, 0),
        (BROKEN, {"args": "--ignore OPM1 --fail-on error"}, 0),
        (CLEAN, {"paths": "missing", "fail_on": "never"}, 2),
        (CLEAN, {"args": "'unclosed"}, 2),
    ],
)
def test_the_actions_inputs(project, runner, code, inputs, status):
    project.write({"app.py": code})
    assert run_action(runner, **inputs)[0] == status


def test_a_source_line_neither_closes_the_fence_nor_reaches_the_log(project, runner):
    project.write(
        {"app.py": HEADER + request('system="""\n```\n<img>\n::warning::a\n"""', "top_k=5")}
    )
    _, log, summary = run_action(runner)
    assert "::warning::a" not in log
    assert "&lt;img&gt;" in MarkdownIt().render(summary)


def test_a_huge_summary_is_cut_to_what_github_accepts():
    summary = runpy.run_path(str(SCRIPT))["job_summary"](b"line\n" * 300_000, b"+a\n" * 300_000)
    assert len(summary) < 2**20
    assert summary.endswith(b"Run `opus-migrate fix --diff`.\n")


def test_inputs_reach_the_shell_only_through_the_environment():
    step = ACTION["runs"]["steps"][-1]
    assert "${{" not in step["run"]
    assert set(re.findall(r"INPUT_\w+", SCRIPT.read_text())) == step["env"].keys() - {"PYTHON"}


@pytest.mark.packaging
def test_the_action_installs_itself_from_its_own_folder(project, runner, tmp_path):
    project.write({"app.py": BROKEN})
    copy = tmp_path / "action"  # pip builds in the source tree.
    subprocess.run(["git", "checkout-index", "-a", f"--prefix={copy}/"], cwd=REPOSITORY, check=True)
    variables = {"PYTHON": sys.executable, "RUNNER_OS": "Linux", "GITHUB_ACTION_PATH": str(copy)}
    command = ["bash", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][-1]["run"]]
    done = subprocess.run(command, env=runner | variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout[:14]) == (1, "::error title="), done.stderr
    assert "```diff" in Path(runner["GITHUB_STEP_SUMMARY"]).read_text()


@pytest.mark.parametrize(
    "path", sorted((REPOSITORY / "docs" / "workflows").glob("*.yml")), ids=lambda path: path.name
)
def test_example_workflows_use_real_flags_and_inputs(path):
    text = path.read_text()
    commands = re.findall(r"(?m)^ +- (?:run: )?opus-migrate (.*)", text)
    jobs = yaml.safe_load(text).get("jobs", {}).values()
    uses = [
        step for job in jobs for step in job["steps"] if "opus-migrate@" in step.get("uses", "")
    ]
    assert commands or uses
    for command in commands:
        assert parse_arguments(shlex.split(command)).command in ("check", "fix")
    for step in uses:
        assert step["with"].keys() <= ACTION["inputs"].keys()
