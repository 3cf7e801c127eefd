"""Tells an ID that chooses a model from one that is offered, or measured, beside a later one."""

import ast
import re
from collections import defaultdict
from itertools import islice

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.models import OPUS_ID, parse_id
from opus_migrate.lint.request import Request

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
    return False


def compared_ids(requests: list[Request]) -> set[Site]:
    """The IDs that share a call with a later Opus, where the code tells the two apart."""
    by_call: dict[Site, dict[Site, Request]] = defaultdict(dict)
    for request in requests:
        if request.id_site and request.model_id:
            by_call[request.site][request.id_site] = request
    return {
        site
        for sharers in by_call.values()
        if len({r.model_id.model for r in sharers.values() if r.model_id}) > 1
        for site, older in sharers.items()
        for later in sharers.values()
        if older.model_id
        and later.model_id
        and older.model_id.is_before(later.model_id.model)
        and _are_told_apart(_written(older), _written(later))
    }


def _written(request: Request) -> Site | None:
    """The first statement that the ID passes through, if that is an assignment."""
    hops = [hop.site for hop in request.model.trail() if hop.source.is_python]
    return (
        hops[-1].at(hops[-1].statement)
        if hops and isinstance(hops[-1].statement, ast.Assign)
        else None
    )


def _are_told_apart(first: Site | None, second: Site | None) -> bool:
    """Whether each is named for its version, or one result is set against the other."""
    if not first or not second or first == second:
        return False
    names = {ast.unparse(t) for site in (first, second) for t in getattr(site.node, "targets", ())}
    labels = (re.search(VERSION, OPUS_ID.sub("", site.code)) for site in (first, second))
    if all(labels) or all(re.search(r"(?<!\d)[345]_?\d$", name) for name in names):
        return len(names) == 2
    sums = (
        s
        for s in first.at(first.scope).find(ast.BinOp)
        if isinstance(getattr(s.node, "op", 0), ast.Sub | ast.Div)
    )
    return first.scope is second.scope and any(len(names & s.names) == 2 for s in sums)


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
