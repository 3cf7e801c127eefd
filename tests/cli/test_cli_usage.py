"""Commands, flags, and every way that a run can end."""

import os
import subprocess
import sys
import tomllib

import pytest

from opus_migrate import __version__
from opus_migrate.rules.catalog import RULES

from .samples import BROKEN, CLEAN, OLD_ID, SPLIT
from .workspace import COMMAND, REPOSITORY


def test_version_is_the_packages(project):
    declared = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert declared.get("version", __version__) == __version__
    assert project.run("--version") == (0, f"opus-migrate {__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [((), "rule"), (("check",), "--add-ignore"), (("fix",), "--diff"), (("rule",), "NAME")],
)
def test_help(project, arguments, word):
    status, out, _ = project.run(*arguments, "--help")
    assert status == 0
    assert word in out


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "give a command first"),
        ("chekc", "did you mean `check`?"),
        ("check --selct OPM1", "did you mean `--select`?"),
        ("check --diff", "unknown flag `--diff`"),
        ("check --select thinking-disable", "did you mean `thinking-disabled`?"),
        ("check --ignore OPM1011", "did you mean `OPM101`?"),
        ("check --select O", "unknown rule `O`"),
        ("check --output-format serif", "did you mean `sarif`?"),
        ("check --fail-on zzz", "choose from warning, error, note"),
        ("check --target claude-opus-5", "unknown target"),
        ("check --assume-model opus5", "unknown model"),
        ("check --min-max-tokens -1", "a whole number"),
        ("check missing.py", "missing.py: "),
        ("fix missing.py", "missing.py: "),
        ("check --stdin-filename a.py .", "not both"),
        ("check --add-ignore -", "cannot read standard input"),
        ("check -o .", "cannot write"),
        ("rule prefil", "did you mean `prefill`?"),
        ("rule prefill more", "unexpected argument `more`"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(project, line, complaint):
    status, out, err = project.run(*line.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err


@pytest.mark.parametrize(
    ("code", "flags", "status"),
    [
        (CLEAN, "", 0),
        (CLEAN, "--show-notes", 0),
        (CLEAN, "--fail-on note", 1),
        (OLD_ID, "", 1),
        (OLD_ID, "--fail-on error", 0),
        (BROKEN, "--fail-on error", 1),
        (BROKEN, "--exit-zero", 0),
    ],
)
def test_exit_status(project, code, flags, status):
    project.write({"app.py": code})
    assert project.run("check", *flags.split()).status == status


def test_flags_may_come_between_paths(project):
    project.write({"a.py": OLD_ID, "b.py": OLD_ID, "c.py": OLD_ID, "-d.py": OLD_ID})
    assert project.codes("a.py", "--isolated", "b.py") == ["OPM001"] * 2
    assert project.codes("--", "-d.py") == ["OPM001"]
    assert project.codes("a.py", "--isolated", "--", "-d.py") == ["OPM001"] * 2


def test_standard_input_stands_in_for_a_file_of_the_project(project):
    project.write(SPLIT | {"app.py": ""})
    result = project.run("check", "--stdin-filename", "app.py", stdin=SPLIT["app.py"])
    assert "--> app.py:12:9" in result.out
    assert "::: settings.py:1:9" in result.out


def test_standard_input_needs_no_name(project):
    assert "--> stdin.py:8:15" in project.run("check", "-", stdin=OLD_ID).out


def test_output_file_takes_the_findings_and_leaves_the_summary(project):
    project.write({"app.py": BROKEN})
    status, out, err = project.run("check", "-o", "reports/found.txt")
    assert (status, out) == (1, "")
    assert "error[OPM101" in project.read("reports/found.txt")
    assert "1 error, 1 warning" in err


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.code)
def test_each_rule_is_listed_and_explained(project, rule):
    assert f"{rule.code}  {rule.name}" in project.run("rule").out
    page = project.run("rule", rule.name)
    assert page == project.run("rule", rule.code)
    for part in (rule.explanation, rule.bad, rule.good, rule.source, rule.api_error or ""):
        assert part.strip() in page.out


@pytest.mark.parametrize("line", ["check", "check --output-format concise", "fix --diff", "rule"])
def test_a_closed_pipe_ends_quietly(project, line):
    project.write({"app.py": BROKEN})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *line.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def failing_with(error):
    def analyse(options, progress):
        raise error

    return analyse


def test_ctrl_c_ends_quietly(project, monkeypatch):
    monkeypatch.setattr("opus_migrate.check.analyse", failing_with(KeyboardInterrupt()))
    assert project.run("check") == (130, "", "")


def test_a_crash_is_not_taken_for_findings(project, monkeypatch):
    monkeypatch.setattr("opus_migrate.check.analyse", failing_with(KeyError("oops")))
    status, _, err = project.run("check", "--exit-zero")
    assert status == 2
    assert "KeyError: 'oops'" in err


def modules_imported_by(*arguments):
    script = (
        "import sys; before = set(sys.modules); from opus_migrate.main import main; main();"
        "print(*(sys.modules.keys() - before))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("output_format", ["full", "concise", "github", "gitlab", "markdown"])
def test_formats_without_edits_do_not_import_libcst(project, output_format):
    project.write({"app.py": BROKEN})
    imported = modules_imported_by("check", "--output-format", output_format)
    assert "opus_migrate.rules.engine" in imported
    assert "libcst" not in imported


def test_concise_imports_nothing_heavy(project):
    project.write({"app.py": BROKEN, "pyproject.toml": "[tool.other]\n"})
    imported = modules_imported_by("check", "--output-format", "concise")
    assert "opus_migrate.reports.concise" in imported
    assert not imported & {"rich", "difflib", "dataclasses", "hashlib", "shutil"}
