"""The table of outside functions whose effect the tracer knows, by dotted name."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer.values import Args, Values

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

    Handler = Callable[[Tracer, Args, ast.AST], Values | None]

HANDLERS: dict[str, Handler] = {}


def handles(*paths: str) -> Callable[[Handler], Handler]:
    """Register a function's model. It returns None to leave the call unknown."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update({p if "." in p else f"builtins.{p}": handler for p in paths})
        return handler

    return register
