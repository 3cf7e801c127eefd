"""Four top-level folders install as one package, by each route that a user may take."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
PACKAGES = {folder: package for package, folder in SETUPTOOLS["package-dir"].items()}
UV = (sys.executable, "-m", "uv")
APP = """\
import anthropic
from settings import MODEL

anthropic.Anthropic().messages.create(
    model=MODEL, max_tokens=16000, thinking={"type": "disabled"}, messages=[]
)
"""


def run(*command: str | Path, cwd: Path, status: int = 0) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def commit_all(folder: Path) -> None:
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    run("git", *author, "commit", "--quiet", "--message", "Start", cwd=folder)


def copy_of_checkout(folder: Path) -> Path:
    """The working tree as a new repository: with uncommitted work, without stale build output."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    commit_all(folder)
    return folder


def installed_modules(root: Path) -> set[Path]:
    """Where each source file belongs in an installation."""
    return {
        Path(*package.split("."), path.relative_to(root / folder))
        for folder, package in PACKAGES.items()
        for path in (root / folder).rglob("*.py")
    }


def assert_migrates(programs: Path, project: Path) -> None:
    report = run(programs / "opus-migrate", "check", cwd=project, status=1)
    assert "thinking-disabled" in report
    run(programs / "python", "-m", "opus_migrate", "fix", cwd=project)
    assert "claude-opus-5-5" in (project / "settings.py").read_text()
    assert "disabled" not in (project / "app.py").read_text()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return copy_of_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def wheel(checkout: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    output = tmp_path_factory.mktemp("dist")
    # With no other option uv builds the wheel from the sdist, which tests that one too.
    run(*UV, "build", "--python", sys.executable, "--out-dir", output, cwd=checkout)
    [wheel] = output.glob("*.whl")
    return wheel


@pytest.fixture
def project(tmp_path: Path) -> Path:
    """A user's repository, far from the checkout."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "app.py").write_text(APP)
    (folder / "settings.py").write_text('MODEL = "claude-opus-5"\n')
    commit_all(folder)
    return folder


def test_every_source_folder_is_listed_as_a_package() -> None:
    folders = {".".join(module.parent.parts) for module in installed_modules(ROOT)}
    assert set(SETUPTOOLS["packages"]) == folders


@pytest.mark.packaging
def test_wheel_holds_every_module_and_only_our_package(checkout: Path, wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        paths = {Path(name) for name in archive.namelist()}
    content = {path for path in paths if not path.parts[0].endswith(".dist-info")}
    assert {path.parts[0] for path in content} == {"opus_migrate"}
    assert {path for path in content if path.suffix == ".py"} == installed_modules(checkout)
    assert Path("opus_migrate/py.typed") in content
    assert "LICENSE" in {path.name for path in paths}


@pytest.mark.packaging
def test_wheel_runs_outside_the_checkout(wheel: Path, project: Path, tmp_path: Path) -> None:
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*UV, "pip", "install", "--python", tmp_path / "env", wheel, cwd=tmp_path)
    assert_migrates(tmp_path / "env/bin", project)


@pytest.mark.packaging
def test_pip_installs_from_a_git_url(checkout: Path, project: Path, tmp_path: Path) -> None:
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(tmp_path / "env/bin/pip", "install", f"git+{checkout.as_uri()}", cwd=tmp_path)
    assert_migrates(tmp_path / "env/bin", project)


@pytest.mark.packaging
def test_hooks_run_through_pre_commit(
    checkout: Path, project: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    # A commit that changes only the ID, in a file that holds no request.
    (project / "settings.py").write_text('MODEL = "claude-opus-5-5"\n')
    run("git", "add", "settings.py", cwd=project)

    # With no hook named, pre-commit installs once and runs both, in order.
    output = run(sys.executable, "-m", "pre_commit", "try-repo", checkout, cwd=project, status=1)

    checked, fixed = output.split("- hook id: opus-migrate-fix")
    assert "thinking-disabled" in checked
    assert "files were modified by this hook" in fixed
    assert "disabled" not in (project / "app.py").read_text()


@pytest.mark.packaging
def test_editable_install_follows_the_source_and_mypy_reads_all_of_it(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    checkout = copy_of_checkout(tmp_path / "checkout")
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(tmp_path / "env"))
    uv_run = (*UV, "run", "--python", sys.executable, "--no-default-groups", "--group", "lint")
    assert "opus-migrate" in run(*uv_run, "opus-migrate", "--help", cwd=checkout)

    for folder in PACKAGES:
        (checkout / folder / "added_later.py").write_text("NUMBER: int = 'text'\n")
    # mypy leaves out a folder that it cannot map to the package, and still reports success.
    report = run(*uv_run, "mypy", "-p", "opus_migrate", cwd=checkout, status=1)

    for package in PACKAGES.values():
        assert f"{package.replace('.', '/')}/added_later.py:1: error" in report
