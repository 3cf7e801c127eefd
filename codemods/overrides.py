"""Changes fields that reach a call through `**` and cannot be changed where they are written."""

import ast
from collections import defaultdict
from typing import NamedTuple

from opus_migrate.codemods.branching import REMOVED, model_word
from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.sharing import Sharing
from opus_migrate.codemods.style import (
    SELF,
    indentation,
    is_deferred,
    is_pure,
    one_line,
    operand,
    starts_line,
)
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.request import Request


class Override(NamedTuple):
    spread: Site
    model: str  # The word that tells the migrating models from the others, if there are others.
    key: str
    value: object


def override(editor: Editor, sharing: Sharing, request: Request, key: str, value: object) -> bool:
    """Set or remove a key just before the call. The result says whether that can be done."""
    call = request.call.arguments.site
    keywords = getattr(call.node, "keywords", ()) if call.source.is_python else ()
    spreads = [call.at(keyword.value) for keyword in keywords if keyword.arg is None]
    if len(spreads) != 1 or any(keyword.arg == key for keyword in keywords):
        return False
    statement = call.at(call.statement)
    models = [call.at(keyword.value) for keyword in keywords if keyword.arg == "model"]
    if is_deferred(call) or isinstance(statement.node, ast.While) or not starts_line(statement):
        return False
    word = "" if sharing.is_exclusive(call.node) else model_word(sharing, request, call)
    if word and (
        request.library.routes["model"][0] != ("model",) or not all(is_pure(m.node) for m in models)
    ):
        return False
    editor.record(call.source, ("override", call.node, key), Override(spreads[0], word, key, value))
    return True


def write_overrides(editor: Editor) -> None:
    grouped: dict[tuple[Site, str], list[Override]] = defaultdict(list)
    for record in editor.take(Override):
        grouped[record.spread, record.model].append(record)
    for (spread, word), overrides in grouped.items():
        style, statement = editor.style(spread), spread.at(spread.statement)
        name, lines = spread.code, []
        if not _is_own_dictionary(spread) or _is_sent_again(spread, bool(word)):
            name = editor.name(spread, spread.node, "options", "request_options")
            is_new = (
                isinstance(spread.node, ast.DictComp | ast.Dict)
                or "dump(" in spread.code
                or "asdict(" in spread.code
            )
            lines = [
                f"{name} = {one_line(spread)}" if is_new else f"{name} = dict({one_line(spread)})"
            ]
            editor.replace(spread, name)
        step = style.step if word else ""
        if word:
            given = [
                k.value for k in getattr(spread.outer.parent, "keywords", ()) if k.arg == "model"
            ]
            model = operand(spread.at(given[0])) if given else f"{name}[{style.literal('model')}]"
            header = f"if {style.literal(word)} in {model}:"
            lines += [] if not lines and _follows_block(statement, header, step) else [header]
        for _, _, key, value in overrides:
            entry = f"{name}[{style.literal(key)}]"
            indent = indentation(spread.source, statement.start) + step
            new = style.literal(value, indent, len(entry) + 3).replace(SELF, entry)
            removal = f"{name}.pop({style.literal(key)}, None)"
            lines.append(step + (removal if value is REMOVED else f"{entry} = {new}"))
        editor.insert_before(statement, lines)


def _follows_block(statement: Site, header: str, step: str) -> bool:
    """Whether the line above ends a block of overrides with this header, which can take more."""
    node = statement.statement
    match statement.block[: statement.block.index(node)]:
        case [*_, ast.If(orelse=[]) as block] if block.end_lineno == node.lineno - 1:
            start = statement.at(block.body[-1]).start
            depth = indentation(statement.source, start).removeprefix(
                indentation(statement.source, statement.start)
            )
            is_plain = all(isinstance(inner, ast.Assign | ast.Expr) for inner in block.body)
            is_plain &= not any("model" in statement.at(inner).code for inner in block.body)
            return is_plain and statement.at(block).code.startswith(header) and depth == step
    return False


def _is_sent_again(spread: Site, is_shared: bool) -> bool:
    """Whether a later request, perhaps to a fallback model, can get this very dictionary."""
    keywords = spread.at(spread.scope).find(ast.keyword)
    if any(k.start > spread.start and k.code == f"**{spread.code}" for k in keywords):
        return True
    around = spread.source.ancestors(spread.node)
    loops = (spread.at(n) for n in around if isinstance(n, ast.For | ast.AsyncFor | ast.While))
    made = [store.start for store in spread.stores()]
    return is_shared and any(all(start < loop.start for start in made) for loop in loops)


def _is_own_dictionary(spread: Site) -> bool:
    """Whether this function made the dictionary, so that changing it reaches no one else."""
    scope = spread.scope
    if not isinstance(spread.node, ast.Name) or isinstance(scope, ast.Module):
        return False
    if scope.args.kwarg and scope.args.kwarg.arg == spread.code:
        return True
    made = [getattr(store.parent, "value", None) for store in spread.stores()]
    return bool(made) and all(
        isinstance(node, ast.Dict | ast.DictComp)
        or (node and ast.unparse(node).startswith("dict("))
        for node in made
    )
