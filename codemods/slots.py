"""The place where a field is given its value: a keyword, an entry, or an assignment to a key."""

import ast
from typing import NamedTuple

from opus_migrate.codemods import data_edits
from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.style import indentation
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site


class Slot(NamedTuple):
    value: Site
    key: str
    container: Site  # A call, a dictionary, or the statement that sets the key.
    holder: str = ""  # For a statement: the code of the dictionary that it changes.

    def remove(self, editor: Editor) -> None:
        if self.holder:
            editor.delete(self.container)
        else:
            editor.remove(self.value)

    def statement(self, editor: Editor, key: str, value: object, extra_indent: str = "") -> str:
        style = editor.style(self.value)
        head = f"{self.holder}[{style.literal(key)}] = "
        indent = indentation(self.value.source, self.container.start) + extra_indent
        return head + style.literal(value, indent, len(head))

    def add_beside(self, editor: Editor, key: str, value: object, instead: bool = False) -> None:
        editor.record(self.value.source, ("key", self.container.node, key), repr(value))
        if not self.value.source.is_python:
            editor.apply(self.value.source, data_edits.add_entry(self.value, key, value, instead))
        elif not self.holder:
            editor.add(self.container, key, value, after=self.value.node)
            if instead:
                editor.remove(self.value)
        elif instead:
            editor.replace(self.container, self.statement(editor, key, value))
        else:
            editor.insert_after(self.container, [self.statement(editor, key, value)])


def find_slot(site: Site) -> Slot | None:
    node, parent = site.node, site.parent
    match parent:
        case ast.keyword(arg=str(key)):
            return Slot(site, key, site.at(site.source.parents[parent]))
        case ast.Dict(keys=keys, values=values) if node in values:
            name = keys[values.index(node)]
            return (
                Slot(site, str(name.value), site.at(parent))
                if isinstance(name, ast.Constant)
                else None
            )
        case ast.Assign(targets=[ast.Subscript(value=holder, slice=ast.Constant(value=str(key)))]):
            return Slot(site, key, site.at(parent), site.source.code(holder))
        case ast.Call(
            func=ast.Attribute(value=holder, attr="setdefault"),
            args=[ast.Constant(value=str(key)), _],
        ):
            statement = site.source.parents[parent]
            if isinstance(statement, ast.Expr):
                return Slot(site, key, site.at(statement), site.source.code(holder))
    return None


def slot_of(site: Site) -> Slot:
    slot = find_slot(site)
    if slot is None:
        raise Unfixable("change it yourself: it is not set as a plain keyword or key")
    return slot
