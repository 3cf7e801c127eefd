import subprocess

import pytest

from opus_migrate.codemods.ruff_guard import keep_formatted, new_undefined_names

SINGLE_QUOTES = '[format]\nquote-style = "single"\n'
NOTEBOOK = (
    b'{"cells": [{"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": '
    b'[{"output_type": "display_data", "metadata": {}, "data": {"application/json": {"n": 1.10}}}],'
    b' "source": ["!ls\\n", "x = 1"]}], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}'
)


def create(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_only_files_that_were_formatted_are_formatted(tmp_path):
    changes = {
        tmp_path / "tidy.py": (b"a = 1\r\n", b"a = f( 2 )\r\n"),
        tmp_path / "untidy.py": (b"a=1\n", b"a=f( 2 )\n"),
        tmp_path / "latin.py": (b"a = 1  # \xe9\n", b"a=2  # \xe9\n"),
        tmp_path / "broken.py": (b"a = 1\n", b"a=(\n"),
        tmp_path / "a.yaml": (b"a: 1\n", b"a:  2\n"),
    }
    expected = {path: after for path, (_, after) in changes.items()}
    assert expected | keep_formatted(changes) == expected | {tmp_path / "tidy.py": b"a = f(2)\r\n"}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, b'a = "x"\n'),
        ({"ruff.toml": SINGLE_QUOTES, "app/pyproject.toml": "[project]"}, b"a = 'x'\n"),
        ({"app/pyproject.toml": SINGLE_QUOTES.replace("[", "[tool.ruff.")}, b"a = 'x'\n"),
        ({"ruff.toml": 'extend = "lint/base.toml"', "lint/base.toml": SINGLE_QUOTES}, b"a = 'x'\n"),
        ({"ruff.toml": 'required-version = "==0.1.0"\n' + SINGLE_QUOTES}, b"a = 'x'\n"),
        ({"ruff.toml": 'extend-exclude = ["app"]'}, b'a="x"\n'),
        ({"ruff.toml": '[format]\nexclude = ["app/*.py"]'}, b'a="x"\n'),
        ({"ruff.toml": "not toml"}, b'a="x"\n'),
    ],
)
def test_the_users_settings_apply(tmp_path, files, expected):
    create(tmp_path, files)
    path = tmp_path / "app/a.py"
    assert keep_formatted({path: (b"a = 1\n", b'a="x"\n')}) == {path: expected}


def test_a_notebook_changes_only_in_its_code(tmp_path):
    path, after = tmp_path / "a.ipynb", NOTEBOOK.replace(b"x = 1", b"x=2;y=3")
    expected = NOTEBOOK.replace(b"x = 1", b'x = 2\\n", "y = 3')
    assert keep_formatted({path: (NOTEBOOK, after)}) == {path: expected}


def test_only_new_undefined_names_are_reported(tmp_path, monkeypatch):
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "report"))
    latin = b"# coding: latin-1\n# \xe9\n"
    changes = {
        tmp_path / "a.py": (b"old\n", b"old\nimport os\nos, json  # noqa\n"),
        tmp_path / "fine.py": (b"old\n", b"\nold\n"),
        tmp_path / "latin.py": (latin, latin + b"new\n"),
        tmp_path / "a.ipynb": (NOTEBOOK, NOTEBOOK.replace(b"x = 1", b"x = await new")),
        tmp_path / "a.yaml": (b"a: 1", b"a: b"),
    }
    found = {path.name: names for path, names in new_undefined_names(changes).items()}
    assert found == {"a.py": ["json"], "latin.py": ["new"], "a.ipynb": ["new"]}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.py", b"f()\n", b"f(\n"),
        ("a.py", b"f(a=1)\n", b"f(a=1, a=2)\n"),
        ("a.ipynb", NOTEBOOK, NOTEBOOK.replace(b"x = 1", b"x = (")),
    ],
    ids=["module", "repeated keyword", "notebook"],
)
def test_a_new_syntax_error_is_reported(tmp_path, name, before, after):
    [[fault]] = new_undefined_names({tmp_path / name: (before, after)}).values()
    assert fault.startswith("syntax error")


def test_many_files_take_three_runs_of_ruff(tmp_path, monkeypatch):
    runs, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: runs.append(a) or run(*a, **k))
    changes = {tmp_path / f"p{n % 20}/m{n}.py": (b"a = 1\n", b"a=2\n") for n in range(500)}
    assert set(keep_formatted(changes).values()) == {b"a = 2\n"}
    assert new_undefined_names(changes) == {}
    assert len(runs) == 3
