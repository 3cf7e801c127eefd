"""Hides IPython's own syntax from the Python parser, in a way that can be undone.

A mask is only ever inserted, and turns the rest of its line into a comment. So code that is moved
or indented carries its magics along, and removing the masks gives them back.
"""

import re

_COMMENT = "#\N{FIGURE SPACE}"  # Nobody types this space.
_EXPRESSION = f"get_ipython()  {_COMMENT}"
_BLOCK = f"if True:  {_COMMENT}\n"  # IPython runs a cell that is indented as a whole.
MASK = re.compile("|".join(map(re.escape, (_BLOCK, _EXPRESSION, _COMMENT))))

_CELL_MAGIC = re.compile(r"(?:\s*\n)?(?:#.*\n\s*)*+[ \t]*%%(\w+)")
_PYTHON_CELL_MAGICS = {
    *("capture", "debug", "ipytest", "memit", "prun", "px"),
    *("pypy", "python", "python3", "time", "timeit"),
}
_MAGIC = re.compile(
    r"""(?P<before>[ \t]*+(?:[\w.,()\[\] \t]++=[ \t]*(?=[%!]))?)
    (?P<magic>
        (?:[%!?]|(?:cat|cd|conda|env|load_ext|ls|matplotlib|mkdir|pip|run|uv)[ ]+[\w./~-])
        (?:\\\n|.)*
      | [\w.*]+\?\??[ \t]*$
    )""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(
    r""" "{3}(?:\\.|[^\\])*?"{3} | '{3}(?:\\.|[^\\])*?'{3}
    | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' | \#[^\n]* | \\\n | [][(){}\n]""",
    re.VERBOSE | re.DOTALL,
)
_DEPTH_CHANGE = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def mask_whole(cell: str) -> str:
    return _COMMENT + cell.replace("\n", "\n" + _COMMENT)


def mask_magics(cell: str) -> str:
    if (cell_magic := _CELL_MAGIC.match(cell)) and cell_magic[1] not in _PYTHON_CELL_MAGICS:
        return mask_whole(cell)
    pieces = [_BLOCK] if re.match(r"(?:[ \t]*\n)*+[ \t]+[^\s#]", cell) else []
    start = 0
    while start < len(cell):
        if magic := _MAGIC.match(cell, start):
            end = magic.end()
            pieces += [magic["before"], _EXPRESSION, magic["magic"].replace("\n", "\n" + _COMMENT)]
        else:
            end = _statement_end(cell, start)
            pieces.append(cell[start:end])
        start = end
    return "".join(pieces)


def _statement_end(cell: str, start: int) -> int:
    """Inside brackets and strings, a line that starts with `%` or `!` is no magic."""
    depth = 0
    for token in _TOKEN.finditer(cell, start):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(cell)
