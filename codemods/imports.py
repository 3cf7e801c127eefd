"""Adds an import where an import sorter would put it."""

import ast
import sys

from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.style import SELF, indentation, starts_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site

Import = ast.Import | ast.ImportFrom


def import_name(editor: Editor, site: Site, dotted: str) -> str:
    """Make sure that a name is imported above this site, and give what it is called there."""
    module, _, name = dotted.rpartition(".")
    above = (node for node in site.source.tree.body if node.lineno <= site.statement.lineno)
    imports = [node for node in above if isinstance(node, Import)]
    for alias in (alias for node in imports for alias in node.names if alias.name == name):
        return alias.asname or name
    own = [node for node in imports if isinstance(node, ast.ImportFrom) and node.module == module]
    if own and own[0].names[0].name != "*":
        _add_name(editor, site, own[0], name)
    elif imports:
        _add_line(editor, site, imports, module, f"from {module} import {name}")
    else:
        first = next(
            node
            for node in site.source.tree.body
            if not isinstance(getattr(node, "value", None), ast.Constant)
            or not isinstance(node, ast.Expr)
        )
        if getattr(first, "decorator_list", None):
            raise Unfixable(f"import {name} from {module}")
        editor.insert_before(site.at(first), [f"from {module} import {name}", ""])
    return name


def _add_name(editor: Editor, site: Site, statement: ast.ImportFrom, name: str) -> None:
    later = [a for a in statement.names if not a.name.isupper() and a.name > name]
    beside = site.at(later[0] if later else statement.names[-1])
    own_line = site.source.newline + indentation(site.source, beside.start)
    gap = own_line if starts_line(beside) else " "
    editor.replace(beside, f"{name},{gap}{SELF}" if later else f"{SELF},{gap}{name}")


def _add_line(editor: Editor, site: Site, imports: list[Import], module: str, line: str) -> None:
    def package(node: Import) -> str:
        return (getattr(node, "module", None) or node.names[0].name).partition(".")[0]

    is_standard = module in sys.stdlib_module_names
    kin = [node for node in imports if (package(node) in sys.stdlib_module_names) == is_standard]
    earlier = [
        node for node in kin if isinstance(node, ast.Import) or (node.module or "~") < module
    ]
    if earlier:
        gap = [""] if package(earlier[-1]) == "__future__" else []
        editor.insert_after(site.at(earlier[-1]), [*gap, line])
    else:
        editor.insert_before(site.at((kin or imports)[0]), [line, *([] if kin else [""])])
