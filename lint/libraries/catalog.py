"""Every adapter: each module in this folder that defines `ADAPTER`."""

import os
from importlib import import_module

from opus_migrate.lint.libraries.library import Adapter

_NAMES = sorted(name[:-3] for name in os.listdir(os.path.dirname(__file__)) if name.endswith(".py"))
_MODULES = [import_module(f"{__package__}.{name}") for name in _NAMES if name[0] != "_"]
ADAPTERS: tuple[Adapter, ...] = tuple(m.ADAPTER for m in _MODULES if hasattr(m, "ADAPTER"))
