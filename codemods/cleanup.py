"""Removes the constants and imports that the other edits left with no use."""

import ast
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from opus_migrate.codemods.dead_parameters import (
    remove_dead_attributes,
    remove_dead_parameters,
)
from opus_migrate.codemods.editor import Conflict, Editor
from opus_migrate.codemods.mentions import MAX_FILES
from opus_migrate.codemods.style import is_pure
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Source, Span
from opus_migrate.lint.project import Project


def _loads(node: ast.AST) -> Counter[str]:
    found = Counter[str]()
    for child in ast.walk(node):
        if isinstance(getattr(child, "ctx", None), ast.Load):
            found[getattr(child, "id", None) or getattr(child, "attr", "")] += 1
    return found


def _empty_options(tree: ast.AST) -> Counter[str]:
    """The keywords that are given `{}`."""
    keywords = (node for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg)
    return Counter(
        str(k.arg) for k in keywords if isinstance(k.value, ast.Dict) and not k.value.keys
    )


def remove_dead_code(editor: Editor, original: Project, paths: Iterable[str]) -> None:
    project = editor.project
    for path in paths:
        source = project.source(path)
        if not source.is_python:
            continue
        before, now = _loads(original.source(path).tree), _loads(source.tree)
        lost = {name for name in before - now if name}
        for scope in ast.walk(source.tree):
            if isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef):
                _remove_bindings(editor, Site(source, scope), lost - _loads(scope).keys())
        emptied = _empty_options(source.tree) - _empty_options(original.source(path).tree)
        for node in ast.walk(source.tree) if emptied else ():
            if (
                isinstance(node, ast.keyword)
                and node.arg in emptied
                and ast.unparse(node.value) == "{}"
            ):
                editor.remove(Site(source, node.value))
        remove_dead_parameters(editor, original.source(path), source)
        remove_dead_attributes(editor, source, lost)
        dead = {name for name in lost - now.keys() if _is_dead(editor, source, name)}
        _remove_bindings(editor, Site(source, source.tree), dead)


def _is_dead(editor: Editor, user: Source, name: str) -> bool:
    """Whether no other file needs this file's name. One that was its last user loses it too."""
    project, word = editor.project, re.compile(rf"\b{name}\b")
    if len(word.findall(re.sub("#.*", "", user.text))) > 1:
        return False  # It is in `__all__`, in a string annotation, or set in several places.
    mentions = [path for path, data in project.python.items() if name.encode() in data]
    others = [project.source(path) for path in mentions[:MAX_FILES] if path != str(user.path)]
    if len(others) == 1 and not word.search(user.text) and len(word.findall(others[0].text)) == 1:
        _remove_bindings(editor, Site(others[0], others[0].tree), {name})  # Where it was defined.
    uses_it = re.compile(rf"import[\s\w,(]*\b{name}\b|\.{name}\b|import \*")
    return not any(user.path.stem in other.text and uses_it.search(other.text) for other in others)


def _remove_bindings(editor: Editor, scope: Site, names: set[str]) -> None:
    if not names or (
        any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(scope.node))
        and not isinstance(scope.node, ast.Module)
    ):
        return
    for node in ast.walk(scope.node):
        site = scope.at(node)
        with suppress(Unfixable, Conflict), editor.transaction():
            if isinstance(node, ast.Import | ast.ImportFrom) and site.scope is scope.node:
                _remove_import(editor, site, node, names)
            elif (
                isinstance(node, ast.Assign | ast.AnnAssign) and node.value and is_pure(node.value)
            ):
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                targets = [
                    inner for target in targets for inner in getattr(target, "elts", [target])
                ]
                # An annotated name in a class may be a field, which callers can pass.
                is_field = isinstance(site.parent, ast.ClassDef) and (
                    isinstance(node, ast.AnnAssign) or site.parent.bases
                )
                is_own = site.scope is scope.node and not is_field
                if is_own and all(getattr(target, "id", None) in names for target in targets):
                    editor.delete(site)


def _remove_import(
    editor: Editor, site: Site, node: ast.Import | ast.ImportFrom, names: set[str]
) -> None:
    dead = [alias for alias in node.names if (alias.asname or alias.name) in names]
    if dead and len(dead) == len(node.names):
        editor.delete(site)
    elif dead:  # One at a time: the next pass takes the next.
        index, bounds = node.names.index(dead[0]), site.source.bounds
        if index + 1 < len(node.names):
            start, end = bounds(dead[0])[0], bounds(node.names[index + 1])[0]
        else:
            start, end = bounds(node.names[index - 1])[1], bounds(dead[0])[1]
        editor.replace_span(Span(site.source, start, end), "")
