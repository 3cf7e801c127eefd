"""Renames a constant such as `OPUS_4_7` that now holds the target's ID."""

import ast
import re
from contextlib import suppress

from opus_migrate.codemods.editor import Conflict, Editor
from opus_migrate.codemods.mentions import OutOfReach, is_public, mentions, spelled
from opus_migrate.codemods.style import is_pure
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site, Source, Span
from opus_migrate.lint.models import OPUS_ID, Model

_VERSION = r"[345](?:([._-]?)\d)?"
LABEL = re.compile(rf"(?i)(?<=opus)([ _-]?){_VERSION}(?!\d)|(?<![\d.]){_VERSION}(?=[ _-]opus)")


def relabelled(text: str, target: Model) -> str:
    """A label such as "Opus 4.7", "opus47" or "CLAUDE_3_OPUS", for the target."""
    major, minor = target.id.split("-")[-2:]

    def version(match: re.Match[str]) -> str:
        gap = text[match.end()] if match[1] is None else match[1]
        own = match[3] if match[1] is None else match[2]
        usual = {" ": ".", "": "_" if text.isidentifier() else "-"}.get(gap, gap)
        return (match[1] or "") + major + (usual if own is None else own) + minor

    return LABEL.sub(version, text)


def _id_constants(source: Source) -> dict[str, list[str]]:
    """The module's variables that are set to one ID, with the ID each time."""
    found: dict[str, list[str]] = {}
    for node in source.tree.body if source.is_python else ():
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                ids = list(OPUS_ID.finditer(source.code(value))) if value and is_pure(value) else []
                found.setdefault(name, []).extend(match[0] for match in ids)
    return found


def rename_constants(editor: Editor, before: Source, now: Source) -> None:
    old, target = _id_constants(before), editor.project.target
    moved = [
        name
        for name, ids in _id_constants(now).items()
        if len(ids) == 1 and old.get(name, ids) != ids
    ]
    renamed = {name: relabelled(name, target) for name in moved}
    for name, new in renamed.items():
        if new != name and list(renamed.values()).count(new) == 1:
            with suppress(OutOfReach, Unfixable, Conflict), editor.transaction():
                _rename(editor, now, name, new)


def _rename(editor: Editor, home: Source, name: str, new: str) -> None:
    project = editor.project
    sites = list(mentions(project, name))
    # A file that sets the name itself has a constant of its own.
    others = {s.source for s in sites if s.is_store and s.source is not home}
    is_shared = any(isinstance(s.node, ast.alias | ast.Attribute) for s in sites)
    sites = [site for site in sites if site.source not in others]
    is_taken = any(re.search(rf"\b{new}\b", site.source.text) for site in sites)
    if (others and is_shared) or is_taken or is_public(project, name, sites):
        raise OutOfReach
    if sum(site.is_store for site in sites) > 1 or not all(
        _is_ours(s, home) and not _shows_name(s) for s in sites
    ):
        raise OutOfReach
    for site in sites:
        start = site.start if isinstance(site.node, ast.alias) else site.end - len(name)
        editor.replace_span(Span(site.source, start, start + len(name)), new)


def _is_ours(site: Site, home: Source) -> bool:
    """Another package may have a constant of the same name."""
    holder = getattr(site.node, "value", None) if isinstance(site.node, ast.Attribute) else None
    origin = spelled(holder) if holder else getattr(site.parent, "module", home.path.stem)
    is_other_file = isinstance(site.node, ast.Name) and site.source is not home
    if is_other_file:
        return bool(re.search(rf"\b{re.escape(home.path.stem)} import\b", site.source.text))
    return str(origin).rpartition(".")[2] == home.path.stem


def _shows_name(site: Site) -> bool:
    """Whether the running program can tell what it is called, as with a string or `f"{x=}"`."""
    is_in_text = any(isinstance(node, ast.JoinedStr) for node in site.source.ancestors(site.node))
    is_echoed = is_in_text and site.source.text[site.end :].lstrip().startswith("=")
    return is_echoed or not isinstance(site.node, ast.Name | ast.Attribute | ast.alias)
