"""Bad input is analysed rightly or named with its cause, and the rest of the run goes on."""

import os
import re
import sys

import pytest

from .bad_inputs import APP, EXTREME, HARD, HEAD, UNREADABLE, request
from .capped import can_read, run

FAULTS = {"old-model-id", "thinking-disabled"}


@pytest.fixture
def root(tmp_path):
    """A project with one ordinary file, which shows whether the run went on."""
    write(tmp_path, {"ordinary.py": APP})
    return tmp_path


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(root, names):
    return {name: (root / name).read_bytes() for name in names}


def check(root):
    outcome = run(root, "check")
    assert outcome.status == 1, outcome.err
    assert outcome.rules_in("ordinary.py") == FAULTS
    return outcome


def fix(root):
    outcome = run(root, "fix")
    assert '"claude-opus-5-5"' in (root / "ordinary.py").read_text(), outcome.err
    return outcome


def assert_migrated_whole(root, files):
    text = b"".join(contents(root, files).values())
    assert b"claude-opus-5-5" in text
    [call] = re.findall(rb"messages\.create\(.*?messages=", text, re.DOTALL)
    assert b"thinking=" not in call
    assert b"effort" in call


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_and_left_alone(name, root):
    files, cause = UNREADABLE[name]
    write(root, files)
    before, bad = contents(root, files), os.path.basename(next(iter(files)))

    assert re.search(cause, check(root).said_of(bad))
    assert fix(root).status == 1
    assert contents(root, files) == before


def test_newer_syntax_is_read_or_comes_with_the_cure(root):
    write(root, {"new.py": APP + 'greeting = t"Hi"\n'})
    outcome = check(root)
    if sys.version_info >= (3, 14):
        assert outcome.rules_in("new.py") == FAULTS
    else:
        assert "run opus-migrate on that Python" in outcome.said_of("new.py")


@pytest.mark.parametrize("name", HARD)
def test_a_hard_program_is_migrated(name, root):
    write(root, HARD[name])
    assert {rule for file, rule, _ in check(root).findings if file in HARD[name]} == FAULTS
    assert fix(root).status == 0
    assert_migrated_whole(root, HARD[name])


@pytest.mark.parametrize("name", EXTREME)
def test_an_extreme_program_is_migrated_whole_or_reported_and_left_alone(name, root):
    files = EXTREME[name]
    write(root, files)
    before = contents(root, files)

    rules = {rule for file, rule, _ in check(root).findings if file in files}
    assert rules == FAULTS or "unresolved-request" in rules
    if fix(root).status == 0:
        assert_migrated_whole(root, files)
    else:
        assert contents(root, files) == before


@pytest.mark.parametrize("name", ["pyproject.toml", "opus-migrate.toml"])
@pytest.mark.parametrize(
    "content",
    [
        b"[tool.opus-migrate\n",
        b'[tool.opus-migrate]\nexclude = ["caf\xe9"]\n',
        b"[tool.opus-migrate]\na = " + b"[" * 5000,
    ],
    ids=["syntax", "encoding", "nesting"],
)
def test_broken_settings_are_bad_usage(name, content, root):
    write(root, {name: content})
    outcome = run(root, "fix")
    assert outcome.status == 2
    assert name in outcome.err
    assert (root / "ordinary.py").read_text() == APP


def test_a_version_file_that_cannot_be_read_is_named(root):
    """It may pin an SDK that lacks what the rewrite uses."""
    write(root, {"job/job.py": APP, "job/requirements.txt": b"# caf\xe9\nanthropic==0.40.0\n"})
    said = check(root).said_of("requirements.txt")
    fix(root)
    assert "UTF-8" in said or "extra_body" in (root / "job/job.py").read_text()


def test_symlink_loops_are_walked_once(root):
    (root / "src").mkdir()
    (root / "src/up").symlink_to(root)
    (root / "a.py").symlink_to("b.py")
    (root / "b.py").symlink_to("a.py")

    assert [file for file, rule, _ in check(root).findings if rule in FAULTS] == ["ordinary.py"] * 2
    fix(root)
    assert all((root / name).is_symlink() for name in ("src/up", "a.py", "b.py"))


def test_a_symlink_loop_given_by_name_is_refused(root):
    (root / "loop.py").symlink_to("loop.py")
    outcome = run(root, "check", "loop.py")
    assert outcome.status == 2
    assert "loop.py" in outcome.err


@pytest.mark.parametrize("locked", ["private/job.py", "private"])
def test_what_may_not_be_read_is_named(locked, root):
    write(root, {"private/job.py": APP})
    (root / locked).chmod(0)
    try:
        if can_read(root / locked):
            pytest.skip("file modes do not bind this user")
        assert "Permission denied" in check(root).said_of(os.path.basename(locked))
        assert fix(root).status == 1
    finally:
        (root / locked).chmod(0o700)


def test_a_broken_reader_holds_the_model_that_it_reads_from(root):
    files = {
        "job.py": f"from reader import text_of\n{HEAD}reply = {request()}print(text_of(reply))\n",
        "reader.py": "def text_of(reply):\n    return reply.content[0].text\nif:\n",
    }
    write(root, files)
    before = contents(root, files)

    assert "syntax error" in check(root).said_of("reader.py")
    assert fix(root).status == 1
    assert contents(root, files) == before
