"""Marks a tool `strict`, but only if every part of its schema is known to be allowed."""

import re
from collections import Counter

from opus_migrate.codemods.fields import Fields, is_literal
from opus_migrate.lint.tracer.values import Const, Mapping, Seq, Value, Values, descendants

MAX_TOOLS, MAX_OPTIONAL, MAX_UNIONS = 20, 24, 16
ANNOTATIONS = frozenset({"description", "title", "default"})
PLAIN_KEYS = frozenset({"type", "required", "enum", "const"})
FORMATS = frozenset(
    {"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}
)


class _NotStrict(Exception):
    pass


def make_strict(fields: Fields, names: Values) -> None:
    request = fields.request
    if not request.library.allows_strict or "bedrock" in request.platform:
        return
    wanted = {name.literal for name in names}
    tools = [tool.value for tool in request.tools if tool.kind in ("", "custom")]
    if len(tools) > MAX_TOOLS:
        return
    totals = Counter[str]()
    for tool in tools:
        is_wanted = (
            not names
            or len(tools) == 1
            or any(n.literal in wanted for n in request.child(tool, "name"))
        )
        open_objects: list[Mapping] = []
        try:
            table = _table(fields, [tool])
            _walk(fields, request.child(tool, "input_schema"), open_objects, totals)
        except _NotStrict:
            continue
        fits = totals["optional"] <= MAX_OPTIONAL and totals["unions"] <= MAX_UNIONS
        if is_wanted and fits and "strict" not in table.entries:
            fields.editor.add(table.site, "strict", True)
            for schema in open_objects:
                fields.editor.add(schema.site, "additionalProperties", False)


def _table(fields: Fields, values: Values) -> Mapping:
    """The one dictionary here, if it is ours to edit."""
    table = values[0].thing if len(values) == 1 else None
    if type(table) is not Mapping or table.unknown or table.mutations or not is_literal(table.site):
        raise _NotStrict
    site = table.site
    if not (
        site.source.is_python and fields.editor.project.is_given(site.source) and fields.owns(site)
    ):
        raise _NotStrict
    return table


def _walk(
    fields: Fields, values: Values, open_objects: list[Mapping], totals: Counter[str]
) -> None:
    table, request = _table(fields, values), fields.request
    if len(open_objects) > 100 or not {"type", "anyOf", "enum", "const"} & table.entries.keys():
        raise _NotStrict
    kinds = [value.literal for value in descendants(table.get("type"), 1)]
    totals["unions"] += len(kinds) > 1 or "anyOf" in table.entries
    if "object" in kinds:
        properties = _table(fields, table.get("properties"))
        if not properties.entries:
            raise _NotStrict  # Closing a free-form map would lose its data.
        totals["optional"] += len(properties.entries) - len(request.elements(table.get("required")))
        open_objects += [] if "additionalProperties" in table.entries else [table]
        for schemas in properties.entries.values():
            _walk(fields, schemas, open_objects, totals)
    if "array" in kinds and "items" not in table.entries:
        raise _NotStrict
    for key, entries in table.entries.items():
        if key in ("items", "anyOf"):
            for schema in request.elements(entries) if key == "anyOf" else entries:
                _walk(fields, [schema], open_objects, totals)
        elif (
            key != "properties" and key not in ANNOTATIONS and not _is_allowed(str(key), entries[0])
        ):
            raise _NotStrict


def _is_allowed(key: str, value: Value) -> bool:
    if key in PLAIN_KEYS:
        items = value.thing.values if isinstance(value.thing, Seq) else [value]
        return all(isinstance(item.thing, Const) for item in items)
    literal = value.literal
    return {
        "additionalProperties": literal is False,
        "format": isinstance(literal, str) and literal in FORMATS,
        "minItems": literal in (0, 1),
        "pattern": isinstance(literal, str) and not re.search(r"\\[bB\d]|\(\?|\{", literal),
    }.get(key, False)
