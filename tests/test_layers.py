"""Imports point down only, and finding faults never needs libcst."""

import ast
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# From the top down: each folder and the package that it is installed as.
LAYERS = {
    "cli": "opus_migrate",
    "codemods": "opus_migrate.codemods",
    "rules": "opus_migrate.rules",
    "lint": "opus_migrate.lint",
}
WITHOUT_LIBCST = ("rules", "lint")


def imported_names(path: Path, source: str | bytes) -> Iterator[tuple[int, str]]:
    """Each import's line and absolute name, those inside functions included."""
    package = ".".join([LAYERS[path.parts[0]], *path.parts[1:-1]])
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node.lineno, f"{module}.{alias.name}") for alias in node.names)


def is_forbidden(layer: str, name: str) -> bool:
    top, second, *_ = *name.split("."), ""
    if top == "opus_migrate":
        order = list(LAYERS)
        return order.index(second if second in LAYERS else "cli") < order.index(layer)
    # A bare `import rules` happens to work in the checkout, and nowhere else.
    return top in LAYERS or (top == "libcst" and layer in WITHOUT_LIBCST)


def violations(path: Path, source: str | bytes) -> list[str]:
    names = imported_names(path, source)
    return [f"{path}:{row} imports {n}" for row, n in names if is_forbidden(path.parts[0], n)]


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_only_what_it_may(layer: str) -> None:
    paths = sorted((ROOT / layer).rglob("*.py"))
    assert paths
    assert [v for p in paths for v in violations(p.relative_to(ROOT), p.read_bytes())] == []


@pytest.mark.parametrize(
    ("path", "source", "allowed"),
    [
        ("cli/main.py", "from .codemods import migration", True),
        ("codemods/edit.py", "import libcst", True),
        ("lint/files/read.py", "from .. import models", True),
        ("rules/rule.py", "from opus_migrate.lint.models import MODELS", True),
        ("cli/main.py", "import rules", False),
        ("codemods/edit.py", "from opus_migrate.reports import full", False),
        ("lint/files/read.py", "from ...rules import rule", False),
        ("lint/models.py", "from opus_migrate import rules", False),
        ("lint/models.py", "def late():\n    import libcst.matchers", False),
        ("rules/rule.py", "import opus_migrate.codemods.migration", False),
        ("rules/rule.py", "from libcst import Call", False),
    ],
)
def test_each_way_to_import_is_seen(path: str, source: str, allowed: bool) -> None:
    assert (violations(Path(path), source) == []) == allowed
