"""Writes new code the way that the code around it is written."""

import ast
import json
import re

from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Source

LINE_LENGTH = 88
SELF = "\0"  # In a template, stands for the code that the template replaces.
_ATOMS = (
    ast.Name,
    ast.Attribute,
    ast.Subscript,
    ast.Call,
    ast.List,
    ast.Dict,
    ast.Constant,
    ast.ListComp,
    ast.JoinedStr,
)


class Code(str):
    """Source code, where a plain string would be written as a string literal."""


def indentation(source: Source, offset: int) -> str:
    line = source.line(source.line_at(offset))
    return line[: len(line) - len(line.lstrip())]


def starts_line(site: Site) -> bool:
    start = site.start
    return not site.source.text[
        site.source.line_starts[site.source.line_at(start) - 1] : start
    ].strip()


def has_own_lines(site: Site) -> bool:
    """Whether a value ends its line and is the only item there, so that it can take more lines."""
    source, last = site.source, site.source.line_at(site.end)
    before = source.text[source.line_starts[source.line_at(site.start) - 1] : site.start]
    after = source.line(last)[site.end - source.line_starts[last - 1] :]
    is_first = re.fullmatch(
        r"""\s*(return |[\w.\[\]"']+(: [^=]+)? ?= ?|["'][\w-]+["']: )?""", before
    )
    return bool(is_first and re.fullmatch(r",?\s*(#.*)?", after))


def one_line(site: Site) -> str:
    """A node's code with its lines joined, in the author's own quotes where that is safe."""
    if "\n" not in site.code:
        return site.code
    joined = re.sub(r"(?<=[(\[{])\s*\n\s*|,?\s*\n\s*(?=[)\]}.])", "", site.code)
    joined, plain = re.sub(r"\s*\n\s*", " ", joined), ast.unparse(site.node)
    try:
        return joined if "#" not in joined and ast.unparse(ast.parse(joined)) == plain else plain
    except SyntaxError:
        return plain


def operand(site: Site) -> str:
    """A node's code on one line, in parentheses if an operator beside it could split it."""
    return one_line(site) if isinstance(site.node, _ATOMS) else f"({one_line(site)})"


def as_operand(site: Site) -> str:
    """The same, for a template that wraps the node itself."""
    return SELF if isinstance(site.node, _ATOMS) else f"({SELF})"


def conditional(place: Site, then: str, test: str, otherwise: str) -> str:
    """A conditional expression to stand here, in parentheses only if it needs them."""
    parent, code = place.parent, f"{then} if {test} else {otherwise}"
    is_whole = isinstance(parent, ast.Assign | ast.AnnAssign | ast.Return | ast.keyword)
    return (
        code
        if is_whole or (isinstance(parent, ast.Call) and place.node in parent.args)
        else f"({code})"
    )


def is_deferred(site: Site) -> bool:
    """Whether it is in a lambda or a comprehension, whose variables no statement can see."""
    around = site.source.ancestors(site.node)
    return any(isinstance(node, ast.Lambda) or hasattr(node, "generators") for node in around)


def is_pure(node: ast.AST) -> bool:
    """Whether evaluating it once more, or not at all, changes nothing."""
    harmless = re.compile(r"(^|\.)(get|getenv|dict|int|float|str|lower|strip|\w+Param)$")
    return not any(
        isinstance(child, ast.Await | ast.NamedExpr | ast.Yield)
        or (isinstance(child, ast.Call) and not harmless.search(ast.unparse(child.func)))
        for child in ast.walk(node)
    )


def fresh_name(site: Site, *wanted: str, taken: frozenset[str] = frozenset()) -> str:
    """The first of these names that the enclosing function or module does not use."""
    used = set(taken)
    for node in ast.walk(site.scope):
        used.update(getattr(node, key, None) or "" for key in ("id", "arg", "asname", "name"))
    candidates = (*wanted, *(f"{wanted[0]}_{number}" for number in range(2, len(used) + 3)))
    return next(name for name in candidates if name not in used)


def _prefers_single(code: str) -> bool | None:
    """Whether more strings open with a single quote than a double; None if there are none."""
    code = re.sub(r"""(?s)"{3}.*?"{3}|(?<=f")[^"\n]*|#[^\n]*""", "", code)
    double, single = (len(re.findall(rf"[=(\[{{,:]\s*f?{quote}", code)) for quote in "\"'")
    return single > double if single or double else None


class Style:
    def __init__(self, site: Site) -> None:
        self.site, text = site, site.source.text
        nodes = (site.node, *site.source.ancestors(site.node))
        strings = [node for node in nodes[1:] if isinstance(node, ast.JoinedStr)]
        # Before Python 3.12, an f-string cannot hold its own quote.
        barred = {site.source.code(node)[-1] for node in strings}
        nearby = text[slice(*site.source.bounds(site.statement))][:2000] if nodes[1:] else ""
        single = _prefers_single(nearby)
        single = _prefers_single(text[:20_000]) if single is None else single
        self._quotes = [quote for quote in ("'\"" if single else "\"'") if quote not in barred]
        step = re.search(
            r"^(?:def|class|if|for|while|with|try|async)\b.*:\r?\n([ \t]+)", text, re.M
        )
        self.step = step[1] if step else "    "

    @property
    def quote(self) -> str:
        if not self._quotes:
            raise Unfixable("move this out of its nested f-string")
        return self._quotes[0]

    def quoted(self, template: str) -> str:
        """Our own code, written with double quotes, in this file's quotes."""
        return template.replace('"', self.quote)

    def escaped(self, text: str) -> str:
        body = json.dumps(text, ensure_ascii=not self.site.source.encoding.startswith("utf"))[1:-1]
        return body if self.quote == '"' else body.replace('\\"', '"').replace("'", "\\'")

    def literal(self, value: object, indent: str | None = None, used: int = 0) -> str:
        """With an `indent`, what does not fit on the line is spread over several."""
        if isinstance(value, Code):
            return value
        if isinstance(value, str):
            return f"{self.quote}{self.escaped(value)}{self.quote}"
        if isinstance(value, dict):
            heads = ["**" if key is None else f"{self.literal(key)}: " for key in value]
            entries, brackets = list(zip(heads, value.values(), strict=True)), "{}"
        elif isinstance(value, list | tuple):
            entries, brackets = (
                [("", item) for item in value],
                "[]" if isinstance(value, list) else "()",
            )
        else:
            return repr(value)
        flat = ", ".join(head + self.literal(item) for head, item in entries)
        flat += "," if brackets == "()" and len(entries) == 1 else ""
        if indent is None or len(indent) + used + len(flat) + 3 <= LINE_LENGTH:
            return brackets[0] + flat + brackets[1]
        inner, newline = indent + self.step, self.site.source.newline
        lines = (f"{inner}{head}{self.literal(item, inner, len(head))}," for head, item in entries)
        return newline.join((brackets[0], *lines, indent + brackets[1]))
