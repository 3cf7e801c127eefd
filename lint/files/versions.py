"""Finds what a project's lock files and requirements say about a package's version."""

import ast
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from opus_migrate.lint.files.limits import Limit
from opus_migrate.lint.files.read import read_source
from opus_migrate.lint.files.source import Site, Source, Span, Unreadable

__all__ = ["Limit", "Versions"]

_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
# Lock files are written by programs and run to megabytes: a pattern is exact enough, and fast.
_LOCKED = r'\[\[package\]\]\s+name = "{name}"\s+(?P<place>version = "(?P<version>[^"]+)")'
_PIPENV_LOCKED = r'"{name}":\s*\{{[^{{}}]*?(?P<place>"version":\s*"==(?P<version>[^"]+)")'
_REQUIREMENT = (
    r"{name}(?![\w.-])[ \t]*(?:\[[^\]\r\n]*\])?"
    r"(?:[ \t]*\(?[ \t]*(?P<clauses>[<>=!~][<>=!~\w.*+, \t-]*?[\w*])"
    r"(?=[ \t]*(?:[);#\\\r\n]|--|$)))?"
)
_LINE_START = r"(?<![^\r\n])[ \t]*"
_INCLUDE = re.compile(_LINE_START + r"(?:-[rc]|--requirement|--constraint)[ \t=]*(\S+)")
_REQUIREMENT_LISTS: tuple[tuple[str, ...], ...] = (
    ("project", "dependencies"),
    ("project", "optional-dependencies", "*"),
    ("dependency-groups", "*"),
    ("tool", "uv", "dev-dependencies"),
    ("tool", "uv", "constraint-dependencies"),
    ("tool", "pdm", "dev-dependencies", "*"),
)
_POETRY_TABLES: tuple[tuple[str, ...], ...] = (
    ("tool", "poetry", "dependencies"),
    ("tool", "poetry", "dev-dependencies"),
    ("tool", "poetry", "group", "*", "dependencies"),
)


class Versions:
    """Reads nothing until it is asked."""

    def __init__(self, files: list[Path], read: Callable[[Path], bytes]) -> None:
        self._files, self._read = files, read
        self._sources: dict[Path, Source | None] = {}
        self._limits: dict[tuple[str, Path], Limit | None] = {}
        self.unreadable: dict[Path, Unreadable] = {}  # Files that were needed and said nothing.

    def limit(self, package: str, near: Path) -> Limit | None:
        """The tightest limit in the nearest folder, from `near` upwards, that names the package."""
        for folder in (near, *near.parents):
            if folder in self._by_folder:
                folder = self._workspace(folder)
                if (package, folder) not in self._limits:
                    self._limits[package, folder] = self._limit_in(folder, package)
                if limit := self._limits[package, folder]:
                    return limit
        return None

    def _workspace(self, member: Path) -> Path:
        """The folder whose `uv.lock` serves this one, which may be a workspace's root."""
        for root in (member, *member.parents):
            lock = root / "uv.lock"
            if lock in self._by_folder.get(root, ()) and (source := self._source(lock)):
                name = member.relative_to(root).as_posix()
                return root if f' = "{name}" }}' in source.text else member
        return member

    @cached_property
    def _by_folder(self) -> dict[Path, list[Path]]:
        by_folder: dict[Path, list[Path]] = {}
        for path in self._files:
            name = path.name.lower()
            if name.endswith(".txt") and path.parent.name == "requirements":
                by_folder.setdefault(path.parent.parent, []).append(path)
            elif path.name in (*_LOCK_FILES, "pyproject.toml") or (
                name.endswith(".txt") and "requirements" in name
            ):
                by_folder.setdefault(path.parent, []).append(path)
        return by_folder

    def _limit_in(self, folder: Path, package: str) -> Limit | None:
        name = "(?i:{})".format("[-_.]+".join(map(re.escape, re.split(r"[-_.]+", package))))
        paths = self._by_folder[folder]
        limits = [
            limit
            for path in paths
            if path.name in _LOCK_FILES and (source := self._source(path))
            for limit in _locked(source, name)
        ] or [
            limit
            for source in self._with_includes([p for p in paths if p.name not in _LOCK_FILES])
            for limit in (_declared if source.path.suffix == ".toml" else _required)(source, name)
        ]
        limits.sort(key=lambda limit: limit.floor, reverse=True)
        return min(limits, key=lambda limit: limit.ceiling, default=None)

    def _with_includes(self, paths: list[Path]) -> Iterator[Source]:
        for path in paths:  # The list grows as includes are found.
            if source := self._source(path):
                yield source
                for name in _INCLUDE.findall(source.text) if path.suffix != ".toml" else ():
                    included = Path(os.path.normpath(path.parent / name))
                    if included not in paths and os.path.isfile(included):
                        paths.append(included)

    def _source(self, path: Path) -> Source | None:
        if path not in self._sources:
            self._sources[path] = None
            try:
                self._sources[path] = read_source(path, self._read(path))
            except Unreadable as error:
                self.unreadable[path] = error
            except OSError as error:
                self.unreadable[path] = Unreadable(error.strerror or str(error))
        return self._sources[path]


def _locked(source: Source, name: str) -> Iterator[Limit]:
    pattern = _PIPENV_LOCKED if source.path.name == "Pipfile.lock" else _LOCKED
    for match in re.finditer(pattern.format(name=name), source.text):
        yield Limit(Span(source, *match.span("place")), f"=={match['version']}")


def _required(source: Source, name: str) -> Iterator[Limit]:
    pattern = f"{_LINE_START}(?P<place>{_REQUIREMENT.format(name=name)})"
    for match in re.finditer(pattern, source.text):
        yield Limit(Span(source, *match.span("place")), match["clauses"] or "")


def _declared(source: Source, name: str) -> Iterator[Limit]:
    root = next(ast.iter_child_nodes(source.tree.body[0]))
    for keys in _REQUIREMENT_LISTS:
        for node, text in _strings(_select(root, keys)):
            if match := re.match(r"\s*" + _REQUIREMENT.format(name=name), text):
                yield Limit(Site(source, node).span(), match["clauses"] or "")
    for keys in _POETRY_TABLES:
        # A string, a table with a version, or a list of such tables.
        values = _select(root, (*keys, name))
        tables = [t for v in values for t in (v.elts if isinstance(v, ast.List) else [v])]
        versions = [version for table in tables for version in _select(table, ("version",))]
        for node, text in _strings([*values, *versions]):
            yield Limit(Site(source, node).span(), f"=={text}" if text[:1].isdigit() else text)


def _select(root: ast.AST, keys: tuple[str, ...]) -> list[ast.AST]:
    """The values at a path. A key is a regular expression, or "*" for any."""
    nodes = [root]
    for wanted in keys:
        nodes = [
            value
            for node in nodes
            if isinstance(node, ast.Dict)
            for key, value in zip(node.keys, node.values, strict=True)
            if isinstance(key, ast.Constant)
            and (wanted == "*" or re.fullmatch(wanted, str(key.value)))
        ]
    return nodes


def _strings(nodes: list[ast.AST]) -> Iterator[tuple[ast.AST, str]]:
    for node in nodes:
        for item in node.elts if isinstance(node, ast.List) else [node]:
            if isinstance(item, ast.Constant) and isinstance(item.value, str):
                yield item, item.value
