import ast
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opus_migrate.lint.files.read import read_source
from opus_migrate.lint.files.source import Edit, Unreadable, splice


def save(*cells, as_list=True, newline="\n", language="python", **dump_options):
    """The cells follow a Markdown cell, so the first is cell 2."""

    def source(code):
        lines = code.split("\n")
        strings = [line + "\n" for line in lines[:-1]] + [lines[-1]] * bool(lines[-1])
        return strings if as_list else code

    notebook = {
        "cells": [
            {"cell_type": "markdown", "source": ["not = code"]},
            *(
                {"cell_type": "code", "outputs": [{"source": "é"}], "source": source(code)}
                for code in cells
            ),
        ],
        "metadata": {"kernelspec": {"language": language}},
    }
    dump_options = {"indent": 1, "ensure_ascii": False} | dump_options
    return json.dumps(notebook, **dump_options).replace("\n", newline).encode()


def read(data):
    return read_source(Path("a.ipynb"), data)


def replace(source, old, new):
    start = source.text.index(old)
    return source.rewrite([Edit(start, start + len(old), new)])


LAYOUTS = [
    {},
    {"as_list": False},
    {"indent": "\t", "newline": "\r\n"},
    {"indent": None},
    {"indent": None, "separators": (",", ":")},
    {"ensure_ascii": True},
]
layouts = pytest.mark.parametrize("layout", LAYOUTS, ids=str)


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("!echo it's\n%env A=1\nx = 1", "get_ipython()\nget_ipython()\nx = 1"),
        ("x = !ls\na, b = %magic (", "x = get_ipython()\na, b = get_ipython()"),
        ("if x:\n    !ls \\\n  -l\ny", "if x:\n    get_ipython()\ny"),
        ("os.path?\n??len\nx  # why?", "get_ipython()\nget_ipython()\nx"),
        ("pip install anthropic", "get_ipython()"),
        ("%%time\nx = 1", "get_ipython()\nx = 1"),
        ("%%bash\nx=1\nif [", ""),
        ("\n%%writefile a.py\nx = 1", ""),
        ("await f()", "await f()"),
        ("  x = 1\n  y = 2", "if True:\n    x = 1\n    y = 2"),
        ('!ls\nx = (1\n% 2\n!= 3)\ny = """\n!a"""', "get_ipython()\nx = 1 % 2 != 3\ny = '\\n!a'"),
    ],
)
def test_magics_are_masked(cell, code):
    source = read(data := save(cell))
    assert (ast.unparse(source.tree), source.broken_cells) == (code, [])
    assert ast.dump(ast.parse(source.text)) == ast.dump(source.tree)
    assert source.rewrite([Edit(0, len(source.text) - 2, source.text[:-2])]) == data


@pytest.mark.parametrize("broken", ["def f(:", "x = '\0'", "x = '\ud83d'"], ids=ascii)
def test_a_broken_cell_loses_no_other(broken):
    source = read(save("a = 1", f"ok = 1\n{broken}", "", "b = 2", ensure_ascii=True))
    assert [source.code(statement) for statement in source.tree.body] == ["a = 1", "b = 2"]
    [(span, cause)] = source.broken_cells
    assert span.location.cell == 3
    assert cause.startswith(("syntax error", "it contains"))


def test_other_kernels_have_no_code():
    assert read(save("x <- 1", language="R")).tree.body == []


@layouts
def test_positions_are_on_disk(layout):
    data = save("!ls\r\na = 1", "", 'x = !ls\nb = "é😀\\t"; target = 1', **layout)
    source = read(data)
    start, end = map(source.position, source.bounds(source.tree.body[-1]))
    line = data.decode().split("\n")[start.row - 1]
    assert (line[start.column - 1 : end.column - 1], start.cell) == ("target = 1", 4)


@layouts
@pytest.mark.parametrize(
    ("old", "new", "cells"),
    [
        ("a = 1", 'a = (\n    "é"\n)', ['a = (\n    "é"\n)\n!ls\nb = 2', "c = 3"]),
        ("a = 1\n", "", ["!ls\nb = 2", "c = 3"]),
        ("b = 2\n", "", ["a = 1\n!ls", "c = 3"]),
        ("b = 2\n\n", "", ["a = 1\n!ls", "c = 3"]),
        ("c = 3", "import os\nc = 3", ["a = 1\n!ls\nb = 2", "import os\nc = 3"]),
    ],
)
def test_a_rewrite_is_laid_out_like_the_file(layout, old, new, cells):
    source = read(save("a = 1\n!ls\nb = 2", "c = 3", **layout))
    assert replace(source, old, new) == save(*cells, **layout)


@layouts
def test_insertions_at_the_edges_stay_in_their_cell(layout):
    source = read(save("a", "b", **layout))
    edits = [Edit(1, 1, "\nend"), Edit(2, 2, "after\n"), Edit(3, 3, "before\n")]
    assert source.rewrite(edits) == save("a\nend\nafter", "before\nb", **layout)


def test_escapes_and_outputs_keep_their_spelling():
    data = rb'{"cells":[{"cell_type":"code","n":1.10,"source":["","a=\"\u003c\/\";b","=1",""]}]}'
    assert replace(read(data), "1", "2") == data.replace(b"=1", b"=2")


def test_new_lines_follow_a_cell_with_crlf():
    assert replace(read(save("a\r\nb")), "b", "c\nd") == save("a\r\nc\r\nd")


def test_a_magic_moves_with_its_block_and_cannot_be_dropped():
    source = read(save("if a:\n    !ls"))
    block = source.text.rstrip()
    moved = "try:\n    " + block.replace("\n", "\n    ")
    assert replace(source, block, moved) == save("try:\n    if a:\n        !ls")
    with pytest.raises(Unreadable, match="magic"):
        replace(source, block, "pass")


pieces = st.lists(st.sampled_from(["\n#", '"', "\\", "n", ", ", "é", "😀", "\t"])).map("".join)


@settings(derandomize=True, max_examples=300)
@given(pieces, pieces, st.sampled_from(["", "\n"]), st.sampled_from(LAYOUTS), st.data())
def test_any_edit_gives_the_notebook_of_the_edited_code(comment, new, tail, layout, data):
    code = f"a #{comment}{tail}"
    start = data.draw(st.integers(1, len(code)))
    edit = Edit(start, data.draw(st.integers(start, len(code))), new)
    source = read(save(code, "b", **layout))
    assert source.rewrite([edit]) == save(splice(code, [edit]), "b", **layout)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"cells": [\n<<<<<<< HEAD', "invalid JSON"),
        (b"[]", "no list of cells"),
        (b'{"cells": [1]}', "no list of cells"),
        (b'{"worksheets": []}', "format 3"),
        (b'{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1 is not text"),
    ],
)
def test_an_unreadable_notebook_names_its_cause(data, cause):
    with pytest.raises(Unreadable, match=cause):
        read(data)


def test_large_outputs_do_not_count_towards_the_size_limit():
    data = save("a = 1").replace("é".encode(), b"A" * 10_000_000)
    assert replace(read(data), "1", "2") == data.replace(b"a = 1", b"a = 2")
