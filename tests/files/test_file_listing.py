import os
import subprocess
from pathlib import Path

import pytest

from opus_migrate.lint.files.listing import list_files, matches
from opus_migrate.lint.options import Options

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and FIFOs")


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture(params=["git", "plain folder"])
def root(request, tmp_path):
    (root := tmp_path / "project").mkdir()
    if request.param == "git":
        git(root, "init")
    return root


def create(root, *names, text=""):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def listed(root, *paths, **options):
    """The readable files and the given ones, without `.gitignore` files."""
    given = tuple(Path(os.path.normpath(root / path)) for path in paths or ["."])
    listing = list_files(Options(root, given, **options))
    assert listing.readable == sorted(listing.readable)
    return tuple(
        [Path(os.path.relpath(p, root)).as_posix() for p in files if p.name != ".gitignore"]
        for files in (listing.readable, sorted(listing.given))
    )


def test_given_paths_narrow_only_what_is_given(root):
    create(root, "a/x.py", "a-b/é y.txt", "ab.py", "../other/z.py")
    assert listed(root, "a", "../other") == (
        ["../other/z.py", "a/x.py", "a-b/é y.txt", "ab.py"],
        ["../other/z.py", "a/x.py"],
    )


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_gitignore_is_respected_except_for_env_files(root, start):
    create(root, ".gitignore", text=start + "*.log\r\n/out/\r\n.env*\r\n!\r\n[z-a\r\n")
    create(root, "sub/.gitignore", text="!keep.log\nlocal.py\n")
    create(root, "a.log", "out/a.py", "sub/local.py", "sub/b.log", ".envrc", "sub/.env/lib.py")
    create(root, *(kept := [".env", "local.py", "sub/.env.local", "sub/keep.log", "sub/out/a.py"]))
    assert listed(root)[0] == kept


def test_environments_and_caches_are_left_out(root):
    create(
        root, ".venv/a.py", "web/node_modules/a.py", "py311/pyvenv.cfg", "py311/lib/a.py", "a.py"
    )
    assert listed(root)[0] == ["a.py"]


@pytest.mark.parametrize("path", ["out", "out/a.py", "vendor", "vendor/a.py", "venv", "venv/a.py"])
def test_what_is_asked_for_is_included(root, path):
    create(root, ".gitignore", text="out/\n")
    create(root, "out/a.py", "vendor/a.py", "venv/a.py")
    file = path.removesuffix("/a.py") + "/a.py"
    assert listed(root, path, exclude=("vendor",)) == ([file], [file])
    forced = listed(root, path, exclude=("vendor",), force_exclude=True)[1]
    assert forced == ([file] if path.startswith("out") else [])


def test_a_folder_that_holds_the_root_is_listed_whole(root):
    create(root, "a.py", "../b.py")
    assert listed(root, "..")[1] == ["../b.py", "a.py"]


def test_overlay_files_need_not_exist(root):
    assert listed(root, "new.py", overlay={root / "new.py": b""}) == (["new.py"], ["new.py"])


def test_deleted_files_and_nested_repositories(tmp_path):
    create(tmp_path, "gone.py", "nested/a.py")
    git(tmp_path, "init")
    git(tmp_path, "add", "gone.py")
    git(tmp_path / "nested", "init")
    git(tmp_path, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},submodule")
    (tmp_path / "submodule").mkdir()
    (tmp_path / "gone.py").unlink()
    assert listed(tmp_path)[0] == ["nested/a.py"]


def test_a_work_tree_is_listed_without_git_too(tmp_path, monkeypatch):
    create(tmp_path, "a.py")
    git(tmp_path, "init")
    monkeypatch.setenv("PATH", "")
    assert listed(tmp_path)[0] == ["a.py"]


@posix_only
def test_links_and_special_files(root):
    create(root, "src/z.py", "lib/b.py", "../outside.py")
    links = {"a.py": "z.py", "b.py": "../lib/b.py", "c.py": "../../outside.py"}
    for name, target in (links | {"loop": "loop", "up": "..", "dead": "nothing"}).items():
        (root / "src" / name).symlink_to(target)
    os.mkfifo(root / "src/pipe.py")
    assert listed(root, "src") == (["lib/b.py", "src/c.py", "src/z.py"], ["src/z.py"])


@posix_only
def test_a_root_behind_a_link(root):
    create(root, "a.py")
    (link := root.parent / "link").symlink_to(root)
    assert listed(link) == (["a.py"], ["a.py"])


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        *((glob, True) for glob in ("gen", "*.py", "src/gen", "./src/gen/", "src/*.py", "src/**")),
        *((glob, True) for glob in ("**/gen/*.py", "**/src/**/a.py", "*.{py,md}", "src/g?[mn]")),
        *((glob, False) for glob in ("ge", "gen/a.py", "*.md", "work", "w*", "**/rc")),
    ],
)
def test_globs_are_read_as_ruff_reads_them(tmp_path, glob, expected):
    root = tmp_path / "work" / "[app]"
    assert matches(root / "src/gen/a.py", [glob], root) is expected
