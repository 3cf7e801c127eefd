"""Adds and removes betas. A header replaces the ones set elsewhere, so none may be left behind."""

import ast

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.slots import find_slot
from opus_migrate.codemods.style import Code, as_operand
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.tracer.values import ABSENT, Mapping, Seq, Value

HEADER = "anthropic-beta"


def _names(value: Value) -> list[str]:
    return [name.strip() for name in value.literal.split(",") if name.strip()]


def add_beta(fields: Fields, beta: str) -> None:
    request = fields.request
    if any(beta in _names(value) for value in request.betas):
        return
    routes = request.library.routes.get("betas", ())
    route = next((route for route in routes if request.at(route)), None)
    if route:
        for value in {value.node: value for value in request.at(route)}.values():
            _extend(fields, value, beta, is_header=route[-1] == HEADER)
        if len(route) == 1:
            fields.add_default(route[0], [beta])
        return
    route = request.library.write_route(request, "betas")
    standing = request.library.standing_betas(request)
    headers = [table for r in routes if r[-1] == HEADER for table in request.at(r[:-1])]
    is_unknown = any(type(table.thing) is not Mapping for table in headers)
    if not route or is_unknown or any(value.literal is ABSENT for value in standing):
        raise Unfixable(f"add the beta header {beta} yourself: the headers cannot be traced")
    names = [*(_names(standing[0]) if standing else ()), beta]
    fields.put_at(route, ",".join(names) if route[-1] == HEADER else names)


def _extend(fields: Fields, value: Value, beta: str, is_header: bool) -> None:
    style = fields.editor.style(value.site)
    if not is_header and isinstance(value.node, ast.List) and fields.owns(value.site):
        fields.editor.add(value.site, None, beta)
    elif not is_header:
        fields.replace(value, [Code(f"*{as_operand(value.site)}"), beta])
    elif isinstance(value.node, ast.Constant):
        fields.replace(value, f"{value.literal},{beta}")
    else:
        fields.replace(value, Code(f"{as_operand(value.site)} + {style.literal(',' + beta)}"))


def drop_betas(fields: Fields, *prefixes: str) -> None:
    request = fields.request
    for value in request.get("betas") + request.library.standing_betas(request):
        items = request.elements([value]) if isinstance(value.thing, Seq) else [value]
        texts = [item for item in items if isinstance(item.literal, str)]
        doomed = [item for item in texts if any(n.startswith(prefixes) for n in _names(item))]
        if not doomed:
            continue
        kept = [name for item in texts for name in _names(item) if not name.startswith(prefixes)]
        is_clients = value.node not in (own.node for own in request.get("betas"))
        if is_clients and not fields.owns(value.site):
            if not request.get("betas"):  # Others need the client's header, so it is overridden.
                fields.put("betas", ",".join(kept))
        elif len(texts) == len(items) and not kept and find_slot(value.site):
            _remove_field(fields, value)
        elif not isinstance(value.thing, Seq):
            fields.replace(value, ",".join(kept))
        elif all(_is_own_item(fields, item) for item in doomed):
            for item in doomed:
                fields.editor.remove(item.site)
        elif len(texts) == len(items):
            fields.replace(value, kept)
        else:
            raise Unfixable(f"take {doomed[0].literal} out of the betas yourself")


def _is_own_item(fields: Fields, item: Value) -> bool:
    return isinstance(item.site.parent, ast.List) and fields.owns(item.site)


def _remove_field(fields: Fields, value: Value) -> None:
    """Remove the betas, and the headers that held nothing else."""
    request = fields.request
    for headers in request.at(("extra_headers",)):
        table = headers.expect(Mapping)
        if list(table.entries) == [HEADER] and table.get(HEADER)[0].node is value.node:
            value = headers
    fields.remove(value)
