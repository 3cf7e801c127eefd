"""Adds the target beside an old ID in a test, and gives a table a row of the target's figures."""

import ast
import re

from opus_migrate.codemods import data_edits
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.figures import spelled_like, target_figures
from opus_migrate.codemods.style import SELF, Code, is_pure, one_line, operand
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Edit, Site, splice
from opus_migrate.lint.models import parse_id
from opus_migrate.lint.tracer.records import Gate
from opus_migrate.lint.tracer.values import Const
from opus_migrate.rules.changes import ExtendGate


def extend_gate(fields: Fields, change: ExtendGate) -> None:
    gate, editor = change.gate, fields.editor
    assert gate.operand
    subject = gate.subject.expect(Const)
    origin, target = gate.operand.origin, fields.request.judged_as
    old = parse_id(gate.operand.literal)
    new = old.moved_to(target) if old else str(subject.moved)
    if gate.kind == "substring" and not old:
        new = (
            target.id
            if str(gate.operand.literal).startswith("claude")
            else target.id.removeprefix("claude-")
        )
    holder = next((hop.site for hop in gate.operand.trail() if _is_listed(hop.site)), None)
    if holder and isinstance(holder.parent, ast.Dict):
        _add_row(fields, gate, holder, new)
    elif holder and not holder.source.is_python:
        raise Unfixable(f"add {new} to the list in {origin.source.path.name}")
    elif holder and hasattr(holder.parent, "elts") and holder.outer.code[0] in "([{":
        editor.add(holder.outer, None, new, after=holder.node)
    elif holder:
        editor.replace(holder, f"{SELF}, {editor.style(holder).literal(new)}")
    elif origin.source.is_python and (row := _record_around(origin)):
        editor.add(
            row.outer,
            None,
            _new_row(row, target_figures(row, old and old.model, target)),
            after=row.node,
        )
    else:
        _extend_test(fields, gate, new)


def _is_listed(site: Site) -> bool:
    parent = site.parent
    if isinstance(parent, ast.Dict):
        return site.node in parent.keys
    if isinstance(parent, ast.Subscript):
        return ast.unparse(parent.value).endswith("Literal")
    is_item = isinstance(parent, ast.List | ast.Tuple | ast.Set) and not site.is_store
    return is_item and not isinstance(site.outer.parent, ast.List | ast.Tuple)


def _record_around(site: Site) -> Site | None:
    """The row of a list that this ID is a field of."""
    row = site.outer.outer if isinstance(site.parent, ast.keyword) else site.outer
    is_row = isinstance(row.node, ast.Dict | ast.Tuple | ast.Call) and isinstance(
        row.parent, ast.List
    )
    return row if is_row else None


def _extend_test(fields: Fields, gate: Gate, new: str) -> None:
    assert gate.operand
    editor, site, node = fields.editor, gate.site, gate.site.node
    style, named = editor.style(site), gate.operand.site
    literal, subject = style.literal(new), gate.subject.site
    if isinstance(node, ast.MatchValue | ast.MatchOr):
        return editor.replace(site, f"{SELF} | {literal}")
    if gate.kind == "prefix" and named.parent is node:
        return editor.replace(named, f"({SELF}, {literal})")
    is_inside = site.node in subject.source.ancestors(subject.node)
    is_variable = (
        any(name.islower() and name != "self" for name in named.names) and gate.kind == "equal"
    )
    if (
        not (is_inside and is_pure(subject.node))
        or is_variable
        or isinstance(site.parent, ast.Attribute)
    ):
        raise Unfixable(f"make this hold for {new} too")
    negated = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.NotEq | ast.NotIn)
    if gate.kind == "equal" and isinstance(node, ast.Compare):
        test = f"{operand(subject)} {'not in' if negated else 'in'} ({one_line(named)}, {literal})"
        return editor.replace(site, test)
    if gate.kind == "substring":
        extra = f"{literal} {'not in' if negated else 'in'} {operand(subject)}"
    elif (
        isinstance(node, ast.Compare)
        or isinstance(site.parent, ast.If | ast.IfExp | ast.BoolOp | ast.UnaryOp)
        or ast.unparse(site.parent or node).startswith("bool(")
    ):
        extra = f"{operand(subject)} {'!=' if negated else '=='} {literal}"
    else:
        raise Unfixable(f"make this hold for {new} too")
    either = f"{SELF} {'and' if negated else 'or'} {extra}"
    is_tight = isinstance(site.parent, ast.BoolOp | ast.UnaryOp | ast.Compare)
    return editor.replace(site, f"({either})" if is_tight else either)


def _add_row(fields: Fields, gate: Gate, key: Site, new: str) -> None:
    table = key.parent
    assert gate.operand and isinstance(table, ast.Dict)
    editor, target = fields.editor, fields.request.judged_as
    row = key.at(table.values[table.keys.index(key.node)])  # type: ignore[arg-type]
    old = parse_id(gate.subject.literal) if gate.subject.literal != new else None
    old = parse_id(gate.operand.literal) or old
    figures = target_figures(row, old.model if old else None, target)
    if not row.source.is_python:
        editor.apply(row.source, data_edits.add_entry(row, new, _data(row.node, figures)))
        return
    code = _new_row(row, figures)
    if gate.kind != "renamed row":
        editor.add(key.at(table), new, _aligned(key, row, new, code), after=_place(key, table))
    elif any(not isinstance(value, str) for value in figures.values()):
        # The key follows the constant to the new model, so the old figures get a key of their own.
        editor.add(key.at(table), gate.operand.literal, Code(row.code), after=row.node)
        editor.replace(row, code)


def _place(key: Site, table: ast.Dict) -> ast.AST:
    """The row that a new one follows: the old model's, unless the newest models come first."""
    index = [*table.keys].index(key.node)  # type: ignore[arg-type]
    ids = [parse_id(getattr(node, "value", None)) for node in table.keys[index : index + 2]]
    if len(ids) == 2 and ids[0] and ids[1] and ids[1].is_before(ids[0].model):
        return table.values[index - 1] if index else table
    return table.values[index]


def _aligned(key: Site, row: Site, new_key: str, code: Code) -> Code:
    """Start the row in the old one's column, where the table's rows are padded to one."""
    gap = key.source.text[key.end : row.start]
    padding = len(key.code) + len(gap) - len(f'"{new_key}": ') if re.fullmatch(":  +", gap) else 0
    return Code(" " * padding + code)


def _new_row(row: Site, figures: dict[ast.AST, object]) -> Code:
    """The row with the target's figures. Its comments were about the old ones."""
    edits = [
        Edit(site.start - row.start, site.end - row.start, spelled_like(site, figures[site.node]))
        for site in map(row.at, figures)
    ]
    return Code(re.sub(r"(?m)\s+#[^\r\n\"']*(?=\r?$)", "", splice(row.code, edits)))


def _data(node: ast.AST, figures: dict[ast.AST, object]) -> object:
    if isinstance(node, ast.Dict):
        return {
            ast.literal_eval(k): _data(v, figures)
            for k, v in zip(node.keys, node.values, strict=True)
            if k
        }
    if isinstance(node, ast.List):
        return [_data(item, figures) for item in node.elts]
    return figures.get(node, getattr(node, "value", None))
