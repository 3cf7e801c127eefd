"""Config files, rule selection, and the paths that a run covers."""

from pathlib import PurePosixPath, PureWindowsPath

import pytest

from opus_migrate.paths import glob_from_root, project_root
from opus_migrate.reports.text import relative_to

from .samples import BROKEN, CLEAN, HEADER, NEW, OLD_ID, SPLIT, THINKING_OFF, request

THREE_FAULTS = HEADER + request(THINKING_OFF, "top_k=5")


@pytest.mark.parametrize(
    ("flags", "codes"),
    [
        ("", "OPM101 OPM106 OPM001"),
        ("--select ALL", "OPM101 OPM106 OPM001"),
        ("--select OPM1", "OPM101 OPM106"),
        ("--select old-model-id,OPM106", "OPM106 OPM001"),
        ("--select OPM101 --select OPM001", "OPM101 OPM001"),
        ("--ignore OPM1", "OPM001"),
        ("--select OPM1 --ignore sampling-params", "OPM101"),
        ("--select OPM101 --ignore OPM1", "OPM101"),
        ("--select OPM101 --ignore OPM101", ""),
        ("--select unhandled-refusal", "OPM304"),
    ],
)
def test_rules_are_selected_as_in_ruff(project, flags, codes):
    project.write({"app.py": THREE_FAULTS})
    assert project.codes(*flags.split()) == codes.split()


@pytest.mark.parametrize(
    ("name", "table"), [("opus-migrate.toml", ""), ("pyproject.toml", "[tool.opus-migrate]\n")]
)
def test_config_and_what_overrides_it(project, name, table):
    project.write({"app.py": THREE_FAULTS, name: f'\ufeff{table}ignore = ["OPM101"]\n'})
    project.write({"ci/other.toml": 'select = ["OPM001"]\n'})
    assert project.codes() == ["OPM106", "OPM001"]
    assert project.codes("--ignore", "OPM106") == ["OPM001"]
    assert project.codes("--select", "OPM101") == ["OPM101"]
    assert project.codes("--isolated") == ["OPM101", "OPM106", "OPM001"]
    assert project.codes("--config", "ci/other.toml") == ["OPM001"]
    assert project.codes("--config", 'ignore = ["OPM106"]') == ["OPM001"]
    assert project.run("check", "--isolated", "--config", "ci/other.toml").status == 2


def test_the_nearest_config_wins_and_a_pyproject_without_one_is_passed_over(project):
    project.write(
        {
            "opus-migrate.toml": 'select = ["OPM101"]\n',
            "pyproject.toml": '[tool.opus-migrate]\nselect = ["OPM106"]\n',
            "near/opus-migrate.toml": 'select = ["OPM001"]\n',
            "near/app.py": THREE_FAULTS,
            "far/pyproject.toml": '[project]\ndependencies = ["opus-migrate"]\n',
            "far/app.py": THREE_FAULTS,
        }
    )
    assert project.codes("near/app.py") == ["OPM001"]
    assert project.codes("far") == ["OPM101"]


def test_config_above_the_work_tree_is_not_read(project):
    project.write({"app.py": OLD_ID, "../opus-migrate.toml": "nonsense"})
    assert project.codes() == ["OPM001"]


@pytest.mark.parametrize(
    ("setting", "code", "before", "after"),
    [
        ('target = "claude-opus-5-6"', CLEAN, [], ["OPM001"]),
        ("min-max-tokens = 100", HEADER + request(model=NEW, limit=500), ["OPM201"], []),
        ('assume-model = "claude-haiku-4-5"', HEADER + request(model="messages.x"), ["OPM208"], []),
        ('exclude = ["app.py"]', OLD_ID, ["OPM001"], []),
        ('per-file-ignores = { "a*.py" = ["OPM1"] }', BROKEN, ["OPM101", "OPM001"], ["OPM001"]),
        ("show-notes = true", CLEAN, [], ["OPM301", "OPM304"]),
        ('fail-on = "note"', CLEAN, [], ["OPM301", "OPM304"]),
    ],
)
def test_each_setting_takes_effect(project, setting, code, before, after):
    project.write({"app.py": code})
    assert project.codes() == before
    project.write({"opus-migrate.toml": setting})
    assert sorted(project.codes()) == sorted(after)


def test_a_flag_can_turn_a_setting_off(project):
    project.write({"app.py": CLEAN, "opus-migrate.toml": "show-notes = true"})
    assert project.codes("--no-show-notes") == []


def test_output_format_from_config(project):
    project.write({"opus-migrate.toml": 'output-format = "json"'})
    assert project.run("check").json == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("show_notes = true", "unknown key `show_notes`; did you mean `show-notes`?"),
        ('select = "OPM1"', "`select` must be a list of strings"),
        ("exclude = [1]", "`exclude` must be a list of strings"),
        ("min-max-tokens = true", "`min-max-tokens` must be a whole number"),
        ('unsafe-fixes = "yes"', "`unsafe-fixes` must be true or false"),
        ('per-file-ignores = { "a" = "OPM1" }', "`per-file-ignores` must be a table"),
        ('per-file-ignores = { "a" = ["prefil"] }', "did you mean `prefill`?"),
        ('fail-on = "errors"', "did you mean `error`?"),
        ("select = [", "invalid TOML"),
    ],
)
def test_bad_config_names_the_file_and_the_cure(project, text, complaint):
    project.write({"opus-migrate.toml": text})
    status, _, err = project.run("check")
    assert status == 2
    assert "opus-migrate.toml: " in err
    assert complaint in err


def test_excludes(project):
    project.write({f"{name}/app.py": OLD_ID for name in "abc"})
    project.write({"opus-migrate.toml": 'exclude = ["a", "b"]'})
    assert len(project.codes()) == 1
    assert len(project.codes("--exclude", "c")) == 2
    assert len(project.codes("--extend-exclude", "c")) == 0
    assert len(project.codes("a/app.py")) == 1
    assert len(project.codes("a/app.py", "--force-exclude")) == 0


def test_globs_start_from_where_they_are_written(project, monkeypatch):
    project.write({"service/src/old/app.py": OLD_ID, "service/src/new/app.py": OLD_ID})
    project.write({"service/opus-migrate.toml": 'exclude = ["src/old"]'})
    assert len(project.codes("service")) == 1
    monkeypatch.chdir("service/src")
    assert len(project.codes("--extend-exclude", "new/*.py")) == 0


def test_values_are_traced_from_outside_the_working_directory(project, monkeypatch):
    project.write({"settings.py": SPLIT["settings.py"], "src/app.py": SPLIT["app.py"]})
    monkeypatch.chdir("src")
    assert "OPM101" in project.codes()


def test_root_without_git(tmp_path, monkeypatch):
    inner = tmp_path.resolve() / "outer" / "inner"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    assert project_root(inner.parent) == inner.parent
    monkeypatch.chdir(tmp_path)
    assert project_root(inner) == tmp_path.resolve()
    (inner.parent / "pyproject.toml").touch()
    assert project_root(inner) == inner.parent


@pytest.mark.parametrize(
    ("kind", "root", "glob", "respelled"),
    [
        (PurePosixPath, "/repo", "build/", "build"),
        (PurePosixPath, "/repo", "./build", "sub/build"),
        (PurePosixPath, "/repo", "../build", "./build"),
        (PurePosixPath, "/repo", "**/test_*.py", "sub/**/test_*.py"),
        (PurePosixPath, "/repo", "/repo/a/b", "a/b"),
        (PureWindowsPath, "C:\\repo", "src\\old\\*.py", "sub/src/old/*.py"),
        (PureWindowsPath, "C:\\repo", "build\\", "build"),
        (PureWindowsPath, "C:\\repo", "c:\\Repo\\a\\b", "a/b"),
        (PureWindowsPath, "C:\\repo", "D:\\a\\b", "D:/a/b"),
    ],
)
def test_globs_are_respelled_from_the_root(kind, root, glob, respelled):
    assert glob_from_root(glob, kind(root, "sub"), kind(root)) == respelled


def test_windows_paths_in_reports():
    base = PureWindowsPath("C:\\repo")
    assert relative_to(PureWindowsPath("c:\\Repo\\src\\a.py"), base).as_posix() == "src/a.py"
    assert relative_to(PureWindowsPath("D:\\a.py"), base).as_posix() == "D:/a.py"
