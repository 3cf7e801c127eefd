"""Edits of YAML, JSON, TOML, `.env` and front matter that keep every other byte.

The edits of one `remove_entries` call can be spliced together with those of `replace_scalar` and
`add_entry` on any entries that it leaves. Each function raises `Unfixable` where it cannot be sure.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence

from opus_migrate.codemods import data_layout as layout
from opus_migrate.codemods.data_check import Intent, first_sound
from opus_migrate.codemods.data_spelling import Spelling, spellings
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.data import DataSource, Entry
from opus_migrate.lint.files.env_file import EnvSource
from opus_migrate.lint.files.json_file import JsonSource
from opus_migrate.lint.files.source import Edit, Site
from opus_migrate.lint.files.toml_file import TomlSource


def replace_scalar(site: Site, value: str | int | float | bool) -> list[Edit]:
    """YAML aliases of the scalar change with it."""
    source, node = _data_source(site), site.node
    by_hand = f"set it to {json.dumps(value)}"
    if not isinstance(node, ast.Constant):
        raise Unfixable(f"{by_hand} by hand: it is not a single value")
    stored = _as_stored(source, value)
    start, end = source.bounds(node)
    tokens = [spelling.scalar(stored) for spelling in spellings(source, node)]
    if isinstance(stored, str) and isinstance(node.value, str) and site.code != node.value:
        # Swapping the text within the token keeps triple quotes and block styles.
        before, found, after = site.code.rpartition(node.value.strip() or "\0")
        tokens[:0] = [before + stored.strip() + after] if found else []
    space = " " if start == end and not isinstance(source, EnvSource) else ""
    attempts = ([Edit(start, end, space + token)] for token in tokens)
    return first_sound(source, attempts, Intent(replaced={node: stored}), by_hand)


def remove_entry(site_of_value: Site) -> list[Edit]:
    return remove_entries([site_of_value])


def remove_entries(sites: Sequence[Site]) -> list[Edit]:
    """Remove the entries with these values, all from one file."""
    if not sites:
        return []
    source, removed = _data_source(sites[0]), frozenset(site.node for site in sites)
    by_mapping: dict[ast.Dict, set[Entry]] = {}
    for site in sites:
        if removed.isdisjoint(source.ancestors(site.node)):
            mapping, key = _place_of(site)
            doomed = by_mapping.setdefault(layout.braces_around(source, mapping) or mapping, set())
            doomed.update(layout.entries_of(source, key, site.node))
    edits = [edit for pair in by_mapping.items() for edit in _cut(source, *pair)]
    return first_sound(source, [edits], Intent(removed=removed), "remove the entry")


def add_entry(
    site_of_sibling_value: Site, key: str, value: object, instead: bool = False
) -> list[Edit]:
    """Add an entry after its sibling, or in its place."""
    site, source = site_of_sibling_value, _data_source(site_of_sibling_value)
    mapping, sibling_key = _place_of(site)
    by_hand = f"set `{key}` to {json.dumps(value)}"
    others = (other for other in mapping.keys if not (instead and other is sibling_key))
    if any(isinstance(other, ast.Constant) and other.value == key for other in others):
        raise Unfixable(f"{by_hand} by hand: it already has a value")
    if isinstance(source, EnvSource) and isinstance(value, dict | list):
        raise Unfixable(f"{by_hand} in the code: a .env file holds only text")
    stored = _as_stored(source, value)
    attempts = (
        edits
        for spelling in spellings(source, site.node)
        for edits in _additions(site, spelling, key, stored, instead)
    )
    removed = frozenset([site.node] if instead else [])
    intent = Intent(removed=removed, added={mapping: {key: stored}})
    return first_sound(source, attempts, intent, by_hand)


def _data_source(site: Site) -> DataSource:
    if not isinstance(site.source, DataSource):
        raise Unfixable(f"edit {site.source.path.name} by hand: its format is not known")
    return site.source


def _as_stored(source: DataSource, value: object) -> object:
    is_text_only = isinstance(source, EnvSource)
    return json.dumps(value) if is_text_only and not isinstance(value, str) else value


def _place_of(site: Site) -> tuple[ast.Dict, ast.expr]:
    """The mapping and the key of a value."""
    parent = site.parent
    uses = sum(child is site.node for n in site.source.parents for child in ast.iter_child_nodes(n))
    if uses > 1:
        raise Unfixable("edit the entry by hand: YAML aliases share its value with others")
    if isinstance(parent, ast.Dict):
        for key, value in zip(parent.keys, parent.values, strict=True):
            if key and value is site.node:
                return parent, key
    raise Unfixable("edit it by hand: it is not the value of a key")


def _cut(source: DataSource, mapping: ast.Dict, doomed: set[Entry]) -> list[Edit]:
    if braces := layout.braces_around(source, mapping):
        return layout.cut_from_braces(source, braces, doomed)
    return layout.cut_from_block(source, mapping, doomed)


def _additions(
    site: Site, spelling: Spelling, key: str, value: object, instead: bool
) -> Iterator[list[Edit]]:
    source = spelling.source
    mapping, sibling_key = _place_of(site)
    in_braces = layout.braces_around(source, mapping) is not None
    if entry := source.entries.get(sibling_key):
        text = _entry_text(spelling, mapping, sibling_key, entry, key, value)
        if instead:
            yield layout.overwrite(source, entry, text)
        else:
            yield [_insert_after(spelling, entry, text, in_braces)]
        return
    # The sibling is a TOML table. Try beside each of the other entries, then under the header.
    doomed = {*layout.entries_of(source, sibling_key, site.node)}
    cuts = _cut(source, mapping, doomed) if instead else []
    for other, other_value in reversed([*zip(mapping.keys, mapping.values, strict=True)]):
        entry = next(layout.entries_of(source, other, other_value), None)
        if other and entry and not source.text.startswith("[", entry.start):
            text = _entry_text(spelling, mapping, other, entry, key, value)
            yield [*cuts, _insert_after(spelling, entry, text, in_braces)]
    text = spelling.pair(key, value)
    if mapping is source.root:
        yield [Edit(0, 0, text + source.newline), *cuts]
    else:
        yield [layout.insert_line_after(source, source.bounds(mapping)[1], text), *cuts]


def _indent(source: DataSource, entry: Entry) -> str:
    return re.sub(r"\S", " ", layout.line_head(source, entry.start))


def _entry_text(
    spelling: Spelling, mapping: ast.Dict, beside: ast.AST, entry: Entry, key: str, value: object
) -> str:
    """A new entry, laid out to stand where `entry`, whose key is `beside`, stands."""
    source = spelling.source
    if isinstance(source, TomlSource | EnvSource):
        prefix = source.text[entry.start : source.bounds(beside)[0]]  # `export `, or `table.`
        equals = re.compile(r"[ \t]*=(?:[ \t]*(?=[^\s#]))?").match(source.text, entry.key_end)
        assert equals
        return prefix + spelling.key(key) + equals[0] + spelling.inline(value)
    if not layout.braces_around(source, mapping):
        lines = spelling.yaml_lines(key, value)
    elif isinstance(source, JsonSource) and not layout.line_head(source, entry.start).strip():
        lines = spelling.json_lines(key, value)
    else:
        return spelling.pair(key, value)
    return (source.newline + _indent(source, entry)).join(lines)


def _insert_after(spelling: Spelling, entry: Entry, text: str, in_braces: bool) -> Edit:
    source = spelling.source
    if not in_braces:
        return layout.insert_line_after(source, entry.end, _indent(source, entry) + text)
    head = layout.line_head(source, entry.start)
    gap = spelling.space if head.strip() else source.newline + head
    return Edit(entry.end, entry.end, f",{gap}{text}")
