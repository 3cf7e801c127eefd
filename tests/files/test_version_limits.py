from pathlib import Path

import pytest

from opus_migrate.lint.files.versions import Versions

LOCK = (
    '[[package]]\nname = "app"\nversion = "9"\ndependencies = [{ name = "anthropic" }]\n\n'
    '[[package]]\nname = "anthropic"\nversion = "0.60.0"\n'
)
PIPENV = '{"default": {"anthropic": {"hashes": ["a"], "version": "==0.60.0"}}}'


def project(root, files, encoding="utf-8"):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode(encoding))
    return Versions([root / name for name in files], Path.read_bytes)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, LOCK) for name in ("uv.lock", "poetry.lock", "pdm.lock")),
        ("uv.lock", LOCK.replace("\n", "\r\n")),
        ("Pipfile.lock", PIPENV),
        ("requirements.txt", "anthropic-extras==9\n# anthropic==8\nAnthropic[aws]==0.60.0  # x"),
        ("Requirements-dev.txt", "anthropic==0.60.0 \\\n    --hash=sha256:1\n"),
        ("requirements/base.txt", "anthropic==0.60.0; python_version < '4'\r\n"),
        ("pyproject.toml", '[project]\ndependencies = ["anthropic (==0.60.0)"]'),
        ("pyproject.toml", '[project.optional-dependencies]\nai = ["anthropic==0.60.0"]'),
        ("pyproject.toml", '[dependency-groups]\nai = [{include-group="a"}, "anthropic==0.60.0"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nanthropic = "0.60.0"'),
        ("pyproject.toml", '[tool.poetry.group.a.dependencies]\nanthropic = {version = "0.60.0"}'),
    ],
)
def test_a_pin_is_found_where_it_is_written(tmp_path, name, text):
    limit = project(tmp_path, {name: text}).limit("anthropic", tmp_path / "src/app.py")
    assert limit.text == "==0.60.0"
    assert limit.span.source.path == tmp_path / name
    assert "0.60.0" in limit.span.source.text[limit.span.start : limit.span.end]


@pytest.mark.parametrize(
    ("text", "allows", "floor_below"),
    [
        ("==1.2.9", False, True),
        ("==1.3", True, False),
        ("==2", True, False),
        ("==1.3.0rc1", False, True),
        ("==1.*", True, True),
        ("==1.2.*", False, True),
        (">=0.1, <1.3", False, True),
        (">=0.1,<=1.3", True, True),
        (">=1.3,!=1.3.0", True, False),
        ("~=1.2", True, True),
        ("~=1.2.0", False, True),
        ("^1.2", True, True),
        ("^0.60.0", False, True),
        ("~1.2", False, True),
        ("~1", True, True),
        ("^0.60 || ^2", True, True),
        ("*", True, True),
    ],
)
def test_what_a_limit_lets_in(tmp_path, text, allows, floor_below):
    files = {"pyproject.toml": f'[tool.poetry.dependencies]\nanthropic = "{text}"'}
    limit = project(tmp_path, files).limit("anthropic", tmp_path)
    assert (limit.allows("1.3.0"), limit.floor_below("1.3.0")) == (allows, floor_below)


@pytest.mark.parametrize("line", ["anthropic", "anthropic @ https://example.com/a-0.1.zip"])
def test_a_bare_name_limits_nothing(tmp_path, line):
    limit = project(tmp_path, {"requirements.txt": line}).limit("anthropic", tmp_path)
    assert (limit.text, limit.allows("99")) == ("", True)


def test_the_nearest_folder_that_names_the_package_decides(tmp_path):
    files = {"uv.lock": LOCK, "requirements.txt": "anthropic==1", "b/requirements.txt": "rich"}
    versions = project(tmp_path, files | {"a/requirements.txt": "anthropic>=2"})
    assert versions.limit("anthropic", tmp_path / "a/app.py").text == ">=2"
    assert versions.limit("anthropic", tmp_path / "b/app.py").text == "==0.60.0"
    assert versions.limit("litellm", tmp_path / "a/app.py") is None


def test_includes_are_followed_and_the_tightest_limit_counts(tmp_path):
    files = {
        "requirements.txt": "-r deps/base.in\n-r missing.txt\nlangchain-aws>=0.1",
        "deps/base.in": "-r ../requirements.txt\nLangChain_AWS<0.5",
    }
    assert project(tmp_path, files).limit("langchain-aws", tmp_path).text == "<0.5"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_requirements_from_powershell(tmp_path, encoding):
    versions = project(tmp_path, {"requirements.txt": "anthropic==0.60.0\r\n"}, encoding)
    assert versions.limit("anthropic", tmp_path).text == "==0.60.0"


def test_a_broken_file_is_recorded_and_the_rest_are_read(tmp_path):
    versions = project(tmp_path, {"pyproject.toml": "[", "requirements.txt": "anthropic==1"})
    assert not versions.unreadable
    assert versions.limit("anthropic", tmp_path).text == "==1"
    assert "invalid TOML" in str(versions.unreadable[tmp_path / "pyproject.toml"])
