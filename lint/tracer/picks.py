"""Functions that pick or order models by something that only a run can know."""

from __future__ import annotations

import ast
from itertools import islice, product
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer.known_calls import handles
from opus_migrate.lint.tracer.values import (
    MAX_ALTERNATIVES,
    Args,
    Item,
    Seq,
    Values,
    descendants,
    names_claude,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer


def holds_models(values: Values) -> bool:
    """Whether these list Claude's models, by themselves or in rows."""
    return any(map(names_claude, descendants(values, 2)))


@handles("random.choice", "secrets.choice")
def any_item(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    given = t.force(args.get(0), steps=0)
    offered = t.elements(given, node)
    return t.choice(offered) if offered and holds_models(given) else None


@handles("random.choices", "random.sample", "itertools.cycle")
def _in_any_order(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    given = t.force(args.get(0, "population"), steps=0)
    if not holds_models(given):
        return None
    made = t.sequence(t.items(given, node), node)
    made[0].expect(Seq).is_shuffled = True
    return made


@handles("itertools.chain")
def _chain(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    given = [t.force(values, steps=0) for values in args.positional]
    is_wanted = any(map(holds_models, given))
    return t.sequence([i for v in given for i in t.items(v, node)], node) if is_wanted else None


@handles("itertools.product")
def _product(t: Tracer, args: Args, node: ast.AST) -> Values | None:
    given = [t.force(values, steps=0) for values in args.positional]
    if not any(map(holds_models, given)):
        return None
    # One item stands for each of the other columns, so that every model gets a row.
    columns = [t.items(values, node)[: None if holds_models(values) else 1] for values in given]
    rows = islice(product(*columns), MAX_ALTERNATIVES)
    return t.sequence([Item(t.sequence(list(row), node)) for row in rows], node)
