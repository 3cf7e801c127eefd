"""LlamaIndex's Anthropic model. It leaves `temperature` out itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries.library import Adapter, HiddenForce, Library, Requirement
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.values import Args, Handle, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer


class LlamaIndex(Library):
    name = package = "llama-index-llms-anthropic"
    routes = {
        "model": (("model",),),
        "max_tokens": (("max_tokens",),),
        "thinking": (("thinking_dict",), ("additional_kwargs", "thinking")),
        "effort": (("additional_kwargs", "output_config", "effort"),),
    }
    sends_thinking = False

    def default_limit(self, request: Request) -> int | None:
        return 512

    def hidden_force(self, request: Request) -> HiddenForce | None:
        for value in request.at(("tool_required",)):
            if value.literal is True:
                advice = "drop `tool_required`, and ask for the tool in the prompt"
                return HiddenForce(value.site, None, advice, None)
        return None

    def requirements(self, request: Request) -> Iterator[Requirement]:
        yield Requirement(self.package, "0.12.1", "it refuses a model name that it does not know")

    def call_method(self, t: Tracer, value: Value, name: str, args: Args, node: ast.AST) -> Values:
        handle = value.expect(Handle)
        if "tool_required" in args.keywords.entries:
            settings = sending.layered(t, node, handle.settings, args.keywords)
            sending.configure(t, self, settings, node, base=handle)
        return t.unknown(node)


LLAMA_INDEX = LlamaIndex()


class LlamaIndexAdapter(Adapter):
    packages = ("llama_index",)
    names = frozenset({"Anthropic"})
    needles = (b"llama_index.llms.anthropic",)
    lines = r"Anthropic(?<!\.Anthropic)\(|llms\.anthropic\.Anthropic\("

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if not callee.path.startswith("llama_index.") or callee.name != "Anthropic":
            return None
        args.keywords.entries["model"] = args.get(0, "model")
        return sending.configure(t, LLAMA_INDEX, args.keywords, node)


ADAPTER = LlamaIndexAdapter()
