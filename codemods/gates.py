"""Adds the target beside an old ID in a test, and gives a table a row of the target's figures."""

import ast
import math
import re
from collections.abc import Iterator

from opus_migrate.codemods import data_edits
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.style import SELF, Code, is_pure, one_line, operand
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Edit, Site, splice
from opus_migrate.lint.models import MODELS, OPUS_ID, Model, parse_id
from opus_migrate.lint.tracer.records import Gate
from opus_migrate.lint.tracer.values import Const
from opus_migrate.rules.changes import ExtendGate

SCALES = (1, 1e-3, 1e-6, 100, 0.5)  # By the million, the thousand or the token; cents; batches.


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
            row.outer, None, _new_row(row, _figures(row, old and old.model, target)), after=row.node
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
    figures = _figures(row, old.model if old else None, target)
    if not row.source.is_python:
        editor.apply(row.source, data_edits.add_entry(row, new, _data(row.node, figures)))
        return
    code = _new_row(row, figures)
    if gate.kind != "renamed row":
        editor.add(key.at(table), new, code, after=row.node)
    elif any(not isinstance(value, str) for value in figures.values()):
        # The key follows the constant to the new model, so the old figures get a key of their own.
        editor.add(key.at(table), gate.operand.literal, Code(row.code), after=row.node)
        editor.replace(row, code)


def _new_row(row: Site, figures: dict[ast.AST, object]) -> Code:
    """The row with the target's figures. Its comments were about the old ones."""
    edits = [
        Edit(site.start - row.start, site.end - row.start, _spelled(site, figures[site.node]))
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


def _spelled(site: Site, value: object) -> str:
    """A new figure, written like the one that it replaces."""
    code = site.code
    if isinstance(value, str):
        return code.replace(str(getattr(site.node, "value", "")), value)
    assert isinstance(value, int | float)
    if "e" in code.lower():
        return f"{value * 1e6:.6g}e-6" if code.lower().endswith(("e-6", "e-06")) else f"{value:g}"
    places = len(code.partition(".")[2])
    exact = f"{value:.12f}".rstrip("0").rstrip(".")
    text = f"{value:.{places}f}" if len(exact.partition(".")[2]) <= places else exact
    return f"{int(value):_}" if "_" in code and not places else text


def _figures(row: Site, old: Model | None, target: Model) -> dict[ast.AST, object]:
    """The target's value for each constant in the row that is about the old model."""
    keys = {key for node in ast.walk(row.node) for key in getattr(node, "keys", ())}
    divisors = {node.right for node in ast.walk(row.node) if isinstance(node, ast.BinOp)}
    constants = [
        n for n in ast.walk(row.node) if isinstance(n, ast.Constant) and n not in keys | divisors
    ]
    found: dict[ast.AST, object] = {
        node: renamed
        for node in constants
        if isinstance(node.value, str) and (renamed := _renamed(node.value, target)) != node.value
    }
    numbers = {n: n.value for n in constants if type(n.value) is int or type(n.value) is float}
    # A row that is only a name hides its figures.
    is_hidden = isinstance(row.node, ast.Name | ast.Attribute) and re.search(
        "(?i)pric|cost|rate", row.code
    )
    for known in () if is_hidden else _readings(old, target):
        mapped = {
            node: int(after) if type(value) is int and after == int(after) else round(after, 12)
            for node, value in numbers.items()
            for before, after in reversed(known)
            if math.isclose(value, before)
        }
        if len(mapped) == len(numbers):
            return found | mapped
    raise Unfixable(f"add a row with {target.title}'s own figures: not all of these are known")


def _readings(old: Model | None, target: Model) -> Iterator[list[tuple[float, float]]]:
    """Each way to read a row: old figures with the target's. Rows often have an earlier price."""
    earlier = MODELS[: MODELS.index(target)]
    for model in dict.fromkeys([old or earlier[-1], *earlier]):
        limits = [(model.context, target.context), (model.max_output, target.max_output)]
        for scale in SCALES:
            prices = zip(model.prices, target.prices, strict=True)
            yield [*((a * scale, b * scale) for a, b in prices), *limits, (200_000, target.context)]


def _renamed(text: str, target: Model) -> str:
    """An ID, or a label such as "Opus 4.7" or "opus47", for the target."""
    if model_id := parse_id(text):
        return model_id.moved_to(target)
    major, minor = target.id.split("-")[-2:]
    text = OPUS_ID.sub(target.id, text)

    def version(match: re.Match[str]) -> str:
        return (
            match[1]
            + major
            + (match[2] if match[2] is not None else "." if " " in match[1] else "-")
            + minor
        )

    return re.sub(r"(?i)(opus[ _-]?)\d(?:([._-]?)\d)?(?!\d)", version, text)
