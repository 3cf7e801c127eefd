import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opus_migrate.codemods.migration import FileChange
from opus_migrate.codemods.patch import unified_diff

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and free file names")


def applied(base, name, before, after):
    (path := base / name).write_bytes(before)
    patch = unified_diff([FileChange(path, before, after, False)], base)
    subprocess.run(["git", "apply"], input=patch, cwd=base, check=True, capture_output=True)
    return path.read_bytes()


@pytest.mark.parametrize(
    "before",
    [
        b"a\r\nold\r\nb\r\n",
        b"\xef\xbb\xbfold\n",
        b"caf\xe9 = old\n",
        b"a\nold",
        b"old\nlast",
        b"a\rold\rb\r",
        b"a\x0cb\n\x0c\nold \n\n\n",
        b"-- a/x\n++ b/x\nold\n",
        "a\r\n".encode("utf-16") + b"old",
    ],
)
def test_git_gives_the_same_bytes(tmp_path, before):
    after = before.replace(b"old", b"new")
    assert applied(tmp_path, "a.py", before, after) == after


contents = st.lists(st.sampled_from([b"a", b"\n", b"\r\n", b"\r", b" ", b"\xe9"])).map(b"".join)


@settings(derandomize=True, max_examples=60)
@given(contents, contents)
def test_any_change_applies(tmp_path_factory, before, after):
    after = b"new" + after
    assert applied(tmp_path_factory.mktemp("patch"), "a.py", before, after) == after


@posix_only
@pytest.mark.parametrize(
    "name", ["my file.py", "é.py", 'a"b.py', "a\\b.py", "a\tb\n.py", "-a.py", "a ", "a 2026-01-01"]
)
def test_odd_file_names(tmp_path, name):
    assert applied(tmp_path, name, b"old\n", b"new\n") == b"new\n"


def test_it_applies_below_the_top_of_a_work_tree(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / "app").mkdir()
    assert applied(tmp_path / "app", "a.py", b"old\n", b"new\n") == b"new\n"


@posix_only
def test_a_link_is_patched_at_its_target(tmp_path):
    (tmp_path / "link.py").symlink_to("a.py")
    assert applied(tmp_path, "link.py", b"old\n", b"new\n") == b"new\n"
    assert (tmp_path / "link.py").is_symlink()


def test_secret_and_unchanged_files_are_left_out(tmp_path):
    secret = FileChange(tmp_path / ".env", b"KEY=1\nM=old\n", b"KEY=1\nM=new\n", True, (2,))
    assert unified_diff([secret, FileChange(tmp_path / "a.py", b"a", b"a", False)], tmp_path) == b""
