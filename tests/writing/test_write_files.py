import errno
import os
import signal
import stat
import tempfile

import pytest

from opus_migrate.codemods.migration import FileChange
from opus_migrate.codemods.writing import WriteError, write_files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
OLD = {"id.py": b"old", "a.py": b"old", "b.py": b"old"}


@pytest.fixture
def changes(tmp_path):
    for name, data in OLD.items():
        (tmp_path / name).write_bytes(data)
    return [FileChange(tmp_path / name, b"old", b"new", name == "id.py") for name in OLD]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def before_calls(monkeypatch, module, name, numbers, action):
    """Do something just before the calls of a function with these numbers, from 1."""
    original, calls = getattr(module, name), []

    def spy(*arguments):
        calls.append(arguments)
        if len(calls) in numbers:
            action()
        return original(*arguments)

    monkeypatch.setattr(module, name, spy)
    return calls


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_model_ids_are_written_last(changes, tmp_path, monkeypatch):
    calls = before_calls(monkeypatch, os, "replace", (), None)
    write_files(changes)
    assert [target.name for _, target in calls] == ["a.py", "b.py", "id.py"]
    assert contents(tmp_path) == dict.fromkeys(OLD, b"new")


@posix_only
def test_mode_owner_and_links_are_kept_and_the_time_moves(tmp_path):
    (file := tmp_path / "a.py").write_bytes(b"old")
    (link := tmp_path / "link.py").symlink_to("a.py")
    owner = (1234, 1234) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(file, *owner)
    os.utime(file, (0, 0))
    file.chmod(0o750)
    write_files([FileChange(link, b"old", b"new", False)])
    status = file.stat()
    assert (link.is_symlink(), file.read_bytes()) == (True, b"new")
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o750, *owner)
    assert status.st_mtime > 0


def test_a_read_only_file_stops_all(changes, tmp_path):
    (tmp_path / "id.py").chmod(0o444)
    with pytest.raises(WriteError, match=r"id\.py: it is read-only"):
        write_files(changes)
    assert contents(tmp_path) == OLD


def test_a_deleted_file_stops_all(changes, tmp_path):
    (tmp_path / "id.py").unlink()
    with pytest.raises(WriteError, match=r"cannot write .*id\.py"):
        write_files(changes)
    assert contents(tmp_path) == {"a.py": b"old", "b.py": b"old"}


@pytest.mark.parametrize(("module", "name"), [(tempfile, "mkstemp"), (os, "replace")])
def test_an_edit_by_someone_else_is_kept(changes, tmp_path, monkeypatch, module, name):
    before_calls(monkeypatch, module, name, [1], lambda: changes[0].path.write_bytes(b"theirs"))
    with pytest.raises(WriteError, match=r"id\.py: it was changed by something else"):
        write_files(changes)
    assert contents(tmp_path) == OLD | {"id.py": b"theirs"}


@pytest.mark.parametrize("number", [1, 2, 3])
@pytest.mark.parametrize(
    ("module", "name"), [(tempfile, "mkstemp"), (os, "fsync"), (os, "replace")]
)
def test_a_failure_at_any_step_changes_nothing(
    changes, tmp_path, monkeypatch, module, name, number
):
    before_calls(monkeypatch, module, name, [number], fill_the_disk)
    with pytest.raises(WriteError, match=r"\.py: No space left"):
        write_files(changes)
    assert contents(tmp_path) == OLD


@pytest.mark.parametrize(
    ("name", "first", "result"),
    [("fsync", 1, b"old"), ("replace", 2, b"old"), ("replace", 3, b"new"), ("unlink", 1, b"new")],
)
def test_ctrl_c_held_down_leaves_one_state(changes, tmp_path, monkeypatch, name, first, result):
    handler = signal.getsignal(signal.SIGINT)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        before_calls(patch, os, name, range(first, 99), lambda: signal.raise_signal(signal.SIGINT))
        write_files(changes)
    assert contents(tmp_path) == dict.fromkeys(OLD, result)
    assert signal.getsignal(signal.SIGINT) is handler


def test_a_failed_rollback_names_the_changed_files(changes, tmp_path, monkeypatch):
    before_calls(monkeypatch, os, "replace", [2, 3], fill_the_disk)
    with pytest.raises(WriteError, match=r"These files are changed: \S*a\.py$"):
        write_files(changes)
    assert contents(tmp_path) == OLD | {"a.py": b"new"}
