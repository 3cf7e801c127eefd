"""Every rule: each module in this folder whose name starts with its code."""

import os
from importlib import import_module

from opus_migrate.rules.rule import Rule

_NAMES = sorted(name for name in os.listdir(os.path.dirname(__file__)) if name.startswith("opm"))
RULES: tuple[Rule, ...] = tuple(
    import_module(f"{__package__}.{name.removesuffix('.py')}").RULE for name in _NAMES
)


def find(name_or_code: str) -> Rule | None:
    return next((r for r in RULES if name_or_code in (r.name, r.code, r.code.lower())), None)
