"""The commands that change files: `fix`, `fix --diff` and `check --add-ignore`."""

import subprocess

import pytest

from .samples import (
    BROKEN,
    CLEAN,
    ERROR_ONLY,
    FROM_ENV,
    HEADER,
    HELD,
    NEW,
    OLD,
    SECRET,
    SPLIT,
    request,
)


def git_apply(patch):
    subprocess.run(["git", "apply"], input=patch.encode(), check=True)


@pytest.mark.parametrize("output_format", ["full", "concise"])
def test_fix_says_what_changed(project, output_format):
    project.write(SPLIT)
    status, out, _ = project.run("fix", "--output-format", output_format)
    assert status == 0
    assert NEW in project.read("settings.py")
    assert "Changed 2 files (app.py, settings.py):" in out
    assert "  - claude-opus-5 -> claude-opus-5-5 for 1 request (settings.py:1)" in out
    assert "  - OPM101 thinking-disabled in 1 place" in out
    assert "1 request: 1 on Opus 5.5\nNo errors or warnings left" in out


def test_fix_says_what_is_held_and_why(project):
    project.write({"held.py": HELD, "ready.py": BROKEN})
    status, out, _ = project.run("fix")
    assert status == 1
    assert project.read("held.py") == HELD
    assert "  - claude-opus-5 for 1 request (held.py:8)\n    - held.py:11 unresolved-request" in out
    assert "= fix: change it to claude-opus-5-5 (not applied)" in out
    assert "2 requests: 1 to migrate, 1 on Opus 5.5" in out


@pytest.mark.parametrize("flags", [[], ["--diff"]])
def test_rows_are_those_of_the_file_on_disk(project, flags):
    # The first request loses a row, so the held one below it moves up.
    code = HEADER + request("top_k=5") + request("**messages.options", name="held")
    project.write({"app.py": code})
    project.run("fix", *flags, "--output-format", "concise", "-o", "out", "--report", "report.md")
    lines = project.read("app.py").splitlines()
    row = lines.index("        **messages.options,") + 1
    assert row == (21 if flags else 20)
    assert f"app.py:{row}:9: OPM208" in project.read("out")
    assert f"- app.py:{row} unresolved-request" in project.read("out")
    assert "2 warnings left" in project.read("out")
    assert project.read("report.md").count(f"`app.py:{row}`") == 1


def test_fix_with_nothing_to_do(project):
    project.write({"app.py": CLEAN})
    status, out, _ = project.run("fix")
    assert (status, out.splitlines()[0]) == (0, "1 request: 1 on Opus 5.5")
    assert project.run("fix", "--diff")[:2] == (0, "")


@pytest.mark.parametrize("flags", [["--unsafe-fixes"], ["--config", "unsafe-fixes = true"]])
def test_unsafe_fixes_migrate_what_would_be_held(project, flags):
    project.write({"app.py": HELD})
    project.run("fix", *flags)
    assert NEW in project.read("app.py")


def test_fix_names_the_conditions_of_the_target_once(project):
    project.write({"app.py": BROKEN})
    assert project.run("fix", "--target", "claude-opus-5-6").out.count("30-day") == 1


@pytest.mark.parametrize("folder", [".", "src"])
def test_diff_prints_only_a_patch_that_does_what_fix_does(project, monkeypatch, folder):
    original = BROKEN.replace("\n", "\r\n")
    project.write({"src/app.py": original})
    monkeypatch.chdir(folder)
    status, patch, err = project.run("fix", "--diff")
    assert (status, project.read("src/app.py")) == (1, original)
    assert patch.startswith("--- a/")
    assert "Would change 1 file" in err
    git_apply(patch)
    patched = project.read("src/app.py")
    project.write({"src/app.py": original})
    project.run("fix")
    assert project.read("src/app.py") == patched != original


def test_a_patch_above_the_working_directory_says_where_it_applies(project, monkeypatch):
    project.write({"app.py": BROKEN, "docs/index.md": ""})
    monkeypatch.chdir("docs")
    _, patch, err = project.run("fix", "--diff", "..")
    assert patch.startswith("--- a/app.py")
    assert f"Apply this patch in {project.folder}" in err


def test_diff_fails_when_there_is_no_patch_but_work_is_left(project):
    project.write({"app.py": HELD})
    assert project.run("fix", "--diff")[:2] == (1, "")


def test_diff_names_the_row_of_an_env_file_even_when_quiet(project):
    project.write(FROM_ENV)
    _, patch, err = project.run("fix", "--diff", "--quiet", "--report", "report.md")
    assert "a/.env" not in patch
    for text in (err, project.read("report.md")):
        assert "at .env:2, set the model to claude-opus-5-5" in text
        assert SECRET not in text


def test_fix_on_standard_input_prints_the_file_and_writes_nothing(project):
    project.write({"app.py": ""})
    status, out, _ = project.run("fix", "--stdin-filename", "app.py", stdin=BROKEN)
    assert (status, project.read("app.py")) == (0, "")
    assert out.startswith("import anthropic")
    assert NEW in out
    assert project.run("fix", "-", stdin=HELD)[:2] == (1, HELD)


@pytest.mark.parametrize("line", ["fix", "check --add-ignore"])
def test_a_failed_write_is_status_2(project, monkeypatch, line):
    def disk_is_full(*arguments):
        raise OSError(28, "No space left on device")

    project.write({"app.py": BROKEN})
    monkeypatch.setattr("os.replace", disk_is_full)
    status, out, err = project.run(*line.split())
    assert (status, out, project.read("app.py")) == (2, "", BROKEN)
    assert "No space left on device" in err


def test_add_ignore_pins_an_id_and_leaves_its_requests_alone(project):
    project.write(SPLIT | {"new.py": ERROR_ONLY})
    status, _, err = project.run("check", "--add-ignore")
    assert (status, err) == (0, "Added 2 ignore comments to 2 files.\n")
    assert project.read("settings.py") == f"MODEL = {OLD}  # opus-migrate: ignore[old-model-id]\n"
    assert project.read("app.py") == SPLIT["app.py"]
    assert "# opus-migrate: ignore[thinking-disabled]" in project.read("new.py")
    assert project.codes("--select", "OPM0,OPM1,unused-ignore") == []


def test_add_ignore_writes_only_the_given_paths(project):
    project.write(SPLIT)
    project.run("check", "--add-ignore", "--select", "OPM101", "settings.py")
    assert project.read("app.py") == SPLIT["app.py"]


def test_a_changed_id_is_not_mistaken_for_one_that_stays_on_its_line(project):
    code = (
        "import anthropic\n"
        'ROLES = {"writer": "claude-opus-5", "editor": "claude-opus-5", "old": "claude-opus-5"}\n'
        'for role in ("writer", "editor"):\n'
        "    anthropic.Anthropic().messages.create(model=ROLES[role], max_tokens=9000)\n"
    )
    project.write({"app.py": code})
    err = project.run("fix", "--diff", "--output-format", "concise").err
    assert "for 1 request (app.py:2)" in err
    assert "No errors or warnings left" in err


def test_two_old_models_that_become_one_are_named(project):
    code = (
        "import anthropic\n"
        "def ask(model):\n"
        "    anthropic.Anthropic().messages.create(model=model, max_tokens=9000)\n"
        'ask("claude-opus-4-6")\n'
        'ask("claude-opus-5")\n'
    )
    project.write({"app.py": code})
    out = project.run("fix", "--output-format", "concise").out
    assert "Opus 4.6 and Opus 5 shared a call, and are now the same model." in out
