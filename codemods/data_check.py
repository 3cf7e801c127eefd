"""Proves an edit of a data file by reading the result: it must mean exactly what was intended."""

import ast
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.data import DataSource
from opus_migrate.lint.files.source import Edit, Unreadable


class Intent(NamedTuple):
    replaced: Mapping[ast.AST, object] = {}
    removed: frozenset[ast.AST] = frozenset()  # Values.
    added: Mapping[ast.AST, dict[str, object]] = {}  # By mapping.


def _comparable(value: object) -> object:
    """Scalars become their `repr`, so that `1`, `1.0` and `true` differ and `nan` equals itself."""
    if isinstance(value, dict):
        return {repr(key): _comparable(item) for key, item in value.items()}
    return list(map(_comparable, value)) if isinstance(value, list) else repr(value)


def _meaning(node: ast.AST, intent: Intent) -> object:
    if isinstance(node, ast.Constant):
        return _comparable(intent.replaced.get(node, node.value))
    if isinstance(node, ast.List):
        return [_meaning(item, intent) for item in node.elts]
    assert isinstance(node, ast.Dict)
    meaning: dict[str, object] = {}
    for key, value in zip(node.keys, node.values, strict=True):
        item = _meaning(value, intent)
        if key is None:
            meaning |= item if isinstance(item, dict) else {"<<": item}
        elif value in intent.removed:
            # A merged or repeated key must not show through in its place.
            meaning.pop(str(_meaning(key, intent)), None)
        else:
            meaning[str(_meaning(key, intent))] = item
    added = intent.added.get(node, {})
    return meaning | {repr(key): _comparable(value) for key, value in added.items()}


def first_sound(
    source: DataSource, attempts: Iterable[list[Edit]], intent: Intent, by_hand: str
) -> list[Edit]:
    """The first attempt that does what is intended and nothing else."""
    if source.rewrite([]) != source.data:
        raise Unfixable(f"save {source.path.name} as UTF-8")
    expected = _meaning(source.root, intent)
    for edits in attempts:
        try:
            result = type(source)(source.path, source.rewrite(edits))
        except Unreadable:
            continue
        if _meaning(result.root, Intent()) == expected:
            return edits
    raise Unfixable(f"{by_hand} by hand: an edit here would change more of {source.path.name}")
