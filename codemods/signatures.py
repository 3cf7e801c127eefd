"""Gives a helper one more parameter, for a value that only its callers know."""

import ast

from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.style import SELF, Code, indentation, starts_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.files.source import Site


def is_annotated(inside: Site) -> bool:
    function = inside.scope
    return not isinstance(function, ast.Module) and any(
        a.annotation for a, _ in signature(function)
    )


def add_parameter(
    editor: Editor, inside: Site, name: str, default: object, annotation: str
) -> Code:
    """Add it to the function around this site, and give the name that it got."""
    function = inside.scope
    if isinstance(function, ast.Module) or (function.args.vararg and not function.args.kwonlyargs):
        raise Unfixable(f"pass `{name}` to this function yourself")
    last, last_default = signature(function)[-1]
    name, value = editor.name(inside, name, name), editor.style(inside).literal(default)
    declared = f"{name}: {annotation} = {value}" if is_annotated(inside) else f"{name}={value}"
    own_line = inside.source.newline + indentation(inside.source, inside.at(last).start)
    gap = own_line if starts_line(inside.at(last)) else " "
    editor.replace(inside.at(last_default or last), f"{SELF},{gap}{declared}")
    return Code(name)
