import ast
import subprocess
import sys
from pathlib import Path

import pytest

from opus_migrate.lint.files.read import read_source
from opus_migrate.lint.files.source import Edit, Position, Unreadable
from opus_migrate.lint.files.text import MAX_PARSED_SIZE

CODE = '# coding: {}\nnote = "café"; model = "old"\nlast = 1'


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "cp1252"])
def test_an_edit_keeps_encoding_and_line_ends(encoding, newline):
    data = CODE.format(encoding.removesuffix("-sig")).replace("\n", newline).encode(encoding)
    source = read_source(Path("a.py"), data)
    start, end = source.bounds(source.tree.body[1].value)
    assert source.is_python
    assert source.position(start) == Position(2, 24)
    assert source.rewrite([Edit(start, end, '"new"')]) == data.replace(b"old", b"new")


def test_form_feeds_and_unicode_separators_end_no_line():
    source = read_source(Path("a.py"), 'a = "\u2028"\n\f\nb = "x"\n'.encode())
    assert source.code(source.tree.body[1]) == 'b = "x"'


@pytest.mark.parametrize(
    ("data", "cause", "row"),
    [
        pytest.param(b"a = 1\ndef f(:\n", "syntax error.*run opus-migrate on that", 2, id="syntax"),
        pytest.param(b"a = 1\n  b = 2\n", "unexpected indent$", 2, id="indent"),
        pytest.param(b"a = 1\r\nb\0\n", "NUL byte", 2, id="nul"),
        pytest.param(b"\n\n\na = 'caf\xe9'\n", "not valid UTF-8.*coding", 4, id="latin-1"),
        pytest.param(b"a = 'caf\xe9'\n", "save it as UTF-8", 1, id="latin-1 first line"),
        pytest.param(b"# coding: klingon\n", "unknown encoding", 1, id="unknown encoding"),
        pytest.param(b"# coding: hex\n", "not a text encoding", 1, id="binary encoding"),
        pytest.param("a = 1".encode("utf-16"), "UTF-16", 1, id="utf-16"),
        pytest.param(b"(" * 500 + b")" * 500, "too many nested", 1, id="brackets"),
        pytest.param(b"a" + b" + a" * 100_000, "nested too deeply", 1, id="long sum"),
        pytest.param(b"-" * 100_000 + b"a", "nested too deeply", 1, id="many signs"),
        pytest.param(b"#" * (MAX_PARSED_SIZE + 1), "limit of 5 MB", 1, id="size"),
    ],
)
def test_an_unreadable_file_names_its_cause(data, cause, row):
    with pytest.raises(Unreadable, match=cause) as caught:
        read_source(Path("a.py"), data)
    assert caught.value.row == row


@pytest.mark.filterwarnings("error")
def test_bad_escapes_raise_no_warning():
    assert ast.unparse(read_source(Path("a.py"), rb'"\d" + 1if a else 2').tree)


def test_other_files_are_plain_text():
    source = read_source(Path("Dockerfile"), b"FROM python\n")
    assert (source.text, source.tree.body, source.is_python) == ("FROM python\n", [], False)


def test_reading_python_loads_no_heavy_module():
    script = (
        "import sys, pathlib; before = set(sys.modules);"
        "from opus_migrate.lint.files import listing, read, versions;"
        "read.read_source(pathlib.Path('a.py'), b''); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dataclasses", "inspect", "packaging", "pathspec", "tomllib", "yaml"} & {*loaded}


@pytest.mark.parametrize("module", ["argparse", "doctest", "inspect", "tarfile", "typing"])
def test_a_module_parsed_function_by_function_equals_one_parsed_whole(module):
    path = Path(ast.__file__).with_name(f"{module}.py")
    source = read_source(path, path.read_bytes())
    whole = ast.dump(ast.parse(path.read_bytes()), include_attributes=True)
    assert len(ast.dump(source.outline, include_attributes=True)) < len(whole) * 0.75
    assert ast.dump(source.tree, include_attributes=True) == whole
    assert source.fault is None


def test_a_syntax_error_in_a_late_parsed_function_names_its_line():
    code = "def fine():\n    return 1\n" * 2000 + "def broken():\n    return 1 +\n"
    source = read_source(Path("a.py"), code.encode())
    source.complete()
    assert "syntax error" in str(source.fault)
    assert source.fault.row == 4002
