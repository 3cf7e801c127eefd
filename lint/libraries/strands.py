"""Strands Agents' Bedrock model, which passes its settings to Converse."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries.bedrock import Bedrock, extra_routes
from opus_migrate.lint.libraries.library import Adapter
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.values import Args, Opaque, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer


class Strands(Bedrock):
    name = package = "strands-agents"
    routes = {
        **extra_routes("additional_request_fields"),
        **{name: ((name,),) for name in ("max_tokens", "temperature", "top_p")},
        "model": (("model_id",),),
    }
    sends_thinking = False

    def caveats(self, request: Request) -> Iterator[str]:
        yield (
            "Strands cuts a long conversation by default, and thinking replayed after a cut is "
            "rejected. That was not checked: use `NullConversationManager`, or test a long run."
        )


STRANDS = Strands()


class StrandsAdapter(Adapter):
    packages = ("strands",)
    names = frozenset({"BedrockModel"})
    needles = (b"BedrockModel(",)
    lines = r"BedrockModel\("

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if not callee.path.startswith("strands.") or not args.keywords.get("model_id"):
            return None
        sending.configure(t, STRANDS, args.keywords, node)
        return t.unknown(node)


ADAPTER = StrandsAdapter()
