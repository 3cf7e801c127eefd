"""Where a project spells a name, for edits that must reach every use of it or none."""

import ast
import re
from collections.abc import Iterator

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.project import Project

MAX_FILES = 50  # A name in more files than this is a common word.
DOCUMENTS = (".md", ".rst")


class OutOfReach(Exception):
    """The name may have uses that cannot be seen or edited."""


def spelled(node: ast.AST) -> object:
    return getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "name", None)


def mentions(project: Project, name: str) -> Iterator[Site]:
    """Each variable, attribute, import and definition of this name, and each string that is it."""
    word = re.compile(rb"\b%b\b" % name.encode())
    paths = [p for p, data in project.python.items() if name.encode() in data and word.search(data)]
    for path in paths:
        source = project.source(path)
        if len(paths) > MAX_FILES or path in project.unreadable:
            raise OutOfReach
        for node in ast.walk(source.tree):
            text = node.value if isinstance(node, ast.Constant) else None
            if spelled(node) == name or (isinstance(text, str) and text.split(".")[-1] == name):
                yield Site(source, node)


def is_public(project: Project, name: str, sites: list[Site]) -> bool:
    """Whether the project offers the name to others, from a package's top or in its documents."""
    if any(site.source.path.name == "__init__.py" for site in sites):
        return True
    word = re.compile(rb"[`.]%b\b|\b%b\(|import .*\b%b\b" % ((name.encode(),) * 3))
    names = (file for file in project.others if file.endswith(DOCUMENTS))
    return any(word.search(project.read(path)) for file in names for path in project.others[file])
