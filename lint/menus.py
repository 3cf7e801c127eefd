"""Tells an ID that chooses a model from one that is offered, or measured, beside a later one."""

import ast
import re
from itertools import islice

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.models import OPUS_ID, ModelId, parse_id

VERSION = r"(?i)opus[\W_]?\d|\d[\W_]opus"


def is_one_of_several(site: Site) -> bool:
    """Whether an ID is listed beside a later Opus, as in a menu, a comparison or a fallback.

    Moving both would turn two models into one, so only the latest moves. In a data file that offers
    many versions under their own names, that one stays too.
    """
    own, row = parse_id(getattr(site.node, "value", None)), site.node
    for node in islice(site.source.ancestors(site.node), 3) if own else ():
        if own and _is_menu(node, row, site):
            texts = (getattr(inner, "value", None) for inner in ast.walk(node))
            listed = {other.model for other in map(parse_id, texts) if other}
            is_catalogue = len(listed) > 2 and row is not site.node and not site.source.is_python
            if is_catalogue or any(map(own.is_before, listed)):
                return True
        row = node
    return bool(own and site.source.is_python and _is_compared(site, own))


def _is_compared(site: Site, own: ModelId) -> bool:
    """Whether the same call is made to a later Opus, and the two results are told apart."""
    if not isinstance(site.statement, ast.Assign):
        return False
    mine, scope = site.statement, site.at(site.scope)
    name, call = ast.unparse(mine.targets[0]), site.at(mine.value).code
    for other in site.at(mine).block if "(" in call else ():
        code = site.at(other.value).code if isinstance(other, ast.Assign) else ""
        later = (parse_id(match[0]) for match in OPUS_ID.finditer(code))
        is_twin = code != call and OPUS_ID.sub("", code) == OPUS_ID.sub("", call)
        if (
            is_twin
            and isinstance(other, ast.Assign)
            and any(x and own.is_before(x.model) for x in later)
        ):
            version = r"\D?".join(re.findall(r"\d", own.model.id))
            both = {name, ast.unparse(other.targets[0])}
            sums = (
                s
                for s in scope.find(ast.BinOp)
                if isinstance(getattr(s.node, "op", 0), ast.Sub | ast.Div)
            )
            if re.search(version, name) or any(len(both & s.names) == 2 for s in sums):
                return True
    return False


def _is_menu(node: ast.AST, row: ast.AST, site: Site) -> bool:
    """A plain list of IDs, or rows that each name their model's version. Roles are no menu."""
    labels: list[ast.AST | None]
    if isinstance(node, ast.Dict):
        labels = [key for key in node.keys if not parse_id(getattr(key, "value", None))]
    elif isinstance(node, ast.List | ast.Tuple | ast.ClassDef):
        labels = [inner for inner in ast.walk(row) if inner is not site.node]
        if row is site.node:
            return True
    else:
        return False
    is_enum = not isinstance(node, ast.ClassDef) or "Enum" in "".join(map(ast.unparse, node.bases))
    names = (str(getattr(label, "value", getattr(label, "id", ""))) for label in labels)
    return is_enum and any(re.search(VERSION, name) for name in names)
