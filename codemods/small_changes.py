"""Codemods that replace one value: the model ID, a tool's version, a moved field, a sentence."""

import ast

from opus_migrate.codemods.betas import drop_betas
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.figures import update_prices
from opus_migrate.codemods.style import Code, one_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.models import OPUS_ID
from opus_migrate.rules.changes import DropBeta, DropField, MoveFormat, RenewTool, SwapModel


def swap_model(fields: Fields, change: SwapModel) -> None:
    site, request = change.site, fields.request
    assert request.model_id
    table = site.parent
    if isinstance(table, ast.Dict) and site.node in table.keys:
        row = table.values[table.keys.index(site.node)]
        if any(type(getattr(node, "value", None)) in (int, float) for node in ast.walk(row)):
            raise Unfixable("this ID is a table's key: add a row with the new model's own figures")
    new = OPUS_ID.search(request.model_id.moved_to(request.judged_as, request.library.dotted_ids))
    old, start = OPUS_ID.search(site.code), site.start
    assert old and new
    fields.editor.replace_span(Span(site.source, start + old.start(), start + old.end()), new[0])
    if update_prices(fields.editor, site, request.model_id.model, request.judged_as):
        fields.editor.notes[f"The prices beside the ID are now {request.judged_as.title}'s."] = None


def drop_field(fields: Fields, change: DropField) -> None:
    fields.remove(change.value)


def drop_beta(fields: Fields, change: DropBeta) -> None:
    drop_betas(fields, change.name)


def move_format(fields: Fields, change: MoveFormat) -> None:
    fields.put("format", Code(one_line(change.value.site)), beside=change.value, instead=True)
    drop_betas(fields, "structured-outputs-")


def renew_tool(fields: Fields, change: RenewTool) -> None:
    request, editor = fields.request, fields.editor
    kinds, names = request.child(change.tool, "type"), request.child(change.tool, "name")
    if not all(fields.owns(value.site) for value in kinds + names):
        raise Unfixable("give Opus its own tool list: another model shares this entry")
    for kind in kinds:
        editor.set(kind.origin if fields.owns(kind.origin) else kind.site, change.kind)
    for name in (name for name in names if name.literal != change.name):
        editor.set(name.origin, change.name)
        readers = {use.site.source for use in request.call.uses if use.part.role == "name"}
        for source in readers | {name.origin.source}:
            for node in ast.walk(source.tree):
                if isinstance(node, ast.Constant) and node.value == name.literal:
                    editor.set(Site(source, node), change.name)
    drop_betas(fields, "code-execution-2025-05-22")
