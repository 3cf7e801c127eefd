"""Where a project spells a name, for edits that must reach every use of it or none."""

import ast
import re
from collections.abc import Iterator

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.project import Project

MAX_FILES = 50  # A name in more files than this is a common word.
SCRIPTS = ("", ".py", ".pyi", ".pyw", ".pyx", ".ipynb")
TEXTS = (
    ".md",
    ".rst",
    ".html",
    ".j2",
    ".jinja",
    ".jinja2",
    ".sh",
    ".toml",
    ".cfg",
    ".yml",
    ".yaml",
    ".json",
)


class OutOfReach(Exception):
    """The name may have uses that cannot be seen or edited."""


def spelled(node: ast.AST) -> object:
    return next(
        filter(None, (getattr(node, key, None) for key in ("id", "attr", "name", "arg"))), None
    )


def mentions(project: Project, name: str) -> Iterator[Site]:
    """Each node that has this name, and each string that may refer to it."""
    word = re.compile(rb"\b%b\b" % name.encode())
    paths = [p for p, data in project.python.items() if name.encode() in data and word.search(data)]
    for path in paths:
        source = project.source(path)
        if len(paths) > MAX_FILES or path in project.unreadable:
            raise OutOfReach
        for node in ast.walk(source.tree):
            text = node.value if isinstance(node, ast.Constant) else None
            if spelled(node) == name or (
                isinstance(text, str) and re.search(rf"^{name}$|[.:]{name}\b", text)
            ):
                yield Site(source, node)


def is_public(project: Project, name: str, sites: list[Site]) -> bool:
    """Whether a package's top offers the name, or a file that is not analysed may use it."""
    if any(site.source.path.name == "__init__.py" for site in sites):
        return True
    for site in sites:
        package = project.python.get(str(site.source.path.with_name("__init__.py")), b"")
        if f"{site.source.path.stem} import *".encode() in package:
            return True
    word = name.encode()
    in_script, in_text = (
        rb"\b%b\b" % word,
        rb"[`.:]%b\b|\b%b\(|import .*\b%b\b" % (word, word, word),
    )
    return any(
        word in (data := project.read(str(path)))
        and re.search(in_script if path.suffix in SCRIPTS else in_text, data)
        for path in project.unanalysed
        if path.suffix in SCRIPTS + TEXTS
    )
