"""Puts the computer toolset in the place of the old tool, in a request's list of tools."""

import ast

from opus_migrate.codemods.fields import Fields, is_literal
from opus_migrate.codemods.style import SELF, Code, one_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.tracer.values import Mapping, Value

TOOLSET, NAME = "computer_toolset_20260801", "computer"


def declare_toolset(fields: Fields, tool: Value) -> None:
    """Rewrite the entry itself if nothing else needs it; else leave it, and swap it in the list."""
    table, editor = tool.expect(Mapping), fields.editor
    if table.unknown:
        raise Unfixable("declare the toolset yourself: part of this entry cannot be traced")
    values = (value for key in table.entries for value in table.get(key))
    reads = [read for value in values for read in fields.sharing.reads_of(value.node)]
    is_own = is_literal(table.site) and table.site.source.is_python and fields.owns(table.site)
    is_whole = all(change.key == "cache_control" for change in table.mutations)
    if not (is_own and is_whole and all(map(_name_holder, reads))):
        _swap_in_list(fields, tool)
        return
    editor.set(table.site, _entry(fields, tool, in_place=True))
    for read in reads:
        if holder := _name_holder(read):
            getter = editor.style(read).quoted(f'.get("name", "{NAME}")')
            editor.replace_span(Span(read.source, holder.end, read.end), getter)


def _name_holder(read: Site) -> Site | None:
    match read.node:
        case ast.Subscript(value=holder, slice=ast.Constant("name")):
            return read.at(holder)
    return None


def _entry(fields: Fields, tool: Value, in_place: bool) -> dict[str, object]:
    def moved(value: Value) -> Code:
        if value.site.names and not in_place:
            raise Unfixable(f"declare the toolset yourself: it needs `{one_line(value.site)}`")
        return Code(one_line(value.site))

    entry: dict[str, object] = {"type": TOOLSET}
    zoom = fields.request.child(tool, "enable_zoom")
    if not zoom or zoom[0].literal is not True:
        entry["configs"] = {"zoom": {"enabled": moved(zoom[0]) if zoom else False}}
    for marker in fields.request.child(tool, "cache_control"):
        entry["cache_control"] = moved(marker)
    return entry


def _swap_in_list(fields: Fields, tool: Value) -> None:
    request, entry = fields.request, _entry(fields, tool, in_place=False)
    for tools in {value.node: value for value in request.get("tools")}.values():
        style = fields.editor.style(tools.site)
        if not isinstance(tools.node, ast.List) or tool.node not in tools.node.elts:
            test = style.quoted(f'tool.get("name") == "{NAME}"')
            swapped = f"[{style.literal(entry)} if {test} else tool for tool in {SELF}]"
            fields.replace(tools, [entry] if len(request.tools) == 1 else Code(swapped))
        elif fields.owns(tools.site):
            fields.editor.set(tool.site, entry)
        else:
            items = (tools.site.at(node) for node in tools.node.elts)
            fields.replace(
                tools, [entry if i.node is tool.node else Code(one_line(i)) for i in items]
            )
