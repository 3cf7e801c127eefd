"""Recognises an old model's prices and limits in a row, and works out the target's."""

import ast
import math
import re
from collections.abc import Iterator

from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.slots import find_slot
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.codemods.version_names import relabelled
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.models import MODELS, OPUS_ID, Model, parse_id

SCALES = (1, 1e-3, 1e-6, 100, 0.5)  # By the million, the thousand or the token; cents; batches.
MONEY = frozenset({"cost", "costs", "price", "prices", "pricing", "usd"})
PRICED = frozenset(
    {"in", "input", "out", "output", "prompt", "completion", "cache", "read", "write"}
)
UNITS = frozenset({"per", "mtok", "million", "m", "k", "rate", "creation", "h"})


def update_prices(editor: Editor, model_id: Site, old: Model, target: Model) -> bool:
    """Give the record that holds an ID the target's prices, if it has the old model's."""
    record = model_id.outer.outer if isinstance(model_id.parent, ast.keyword) else model_id.outer
    is_record = isinstance(record.node, ast.Dict | ast.Tuple | ast.Call)
    if not is_record or record.code.count("claude-") > 1:
        return False
    numbers = {site: value for site in record.find(ast.Constant) if (value := _price(site, record))}
    for scale in SCALES[:3]:
        pairs = [(a * scale, b * scale) for a, b in zip(old.prices, target.prices, strict=True)]
        found = {s: b for s, value in numbers.items() for a, b in pairs if math.isclose(value, a)}
        if {after for _, after in pairs[:2]} <= {*found.values()}:  # Input and output.
            for site, after in found.items():
                editor.replace(site, spelled_like(site, round(after, 12)))
            return True
    return False


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


def _price(site: Site, record: Site) -> float | None:
    """A number that has a price's name or, with no name, is written as one."""
    value = getattr(site.node, "value", None)
    if not isinstance(value, int | float):
        return None
    if slot := find_slot(site.outer if isinstance(site.parent, ast.BinOp) else site):
        words = _words(slot.key)
        return value if words & MONEY or (words & PRICED and words <= PRICED | UNITS) else None
    return value if isinstance(value, float) or _words(record.code) & MONEY else None


def spelled_like(site: Site, value: object) -> str:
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


def target_figures(row: Site, old: Model | None, target: Model) -> dict[ast.AST, object]:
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
    pieces = OPUS_ID.sub("\0", text).split("\0")
    return target.id.join(relabelled(piece, target) for piece in pieces)
