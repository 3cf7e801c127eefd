"""Pydantic AI. It drops sampling settings itself, and its results do not show thinking blocks."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries.library import Adapter, HiddenForce, Library, Respelling, Route
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.values import Args, Handle, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

PACKAGE, KNOWS_TARGET = "pydantic-ai-slim", "2.48.0"
UNFORCED = ("NativeOutput()", "PromptedOutput()", "TextOutput()", "builtins.str")


def _routes(*keys: str) -> tuple[Route, ...]:
    return tuple((holder, key) for key in keys for holder in ("model_settings", "settings"))


class PydanticAi(Library):
    name = package = PACKAGE
    routes = {
        "model": (("model",),),
        "max_tokens": _routes("max_tokens"),
        "thinking": _routes("anthropic_thinking", "thinking"),
        "effort": _routes("anthropic_effort", "thinking"),
    }
    claude_only = sends_thinking = False

    def thinking_mode(self, request: Request, value: Value) -> str | None:
        if isinstance(value.literal, bool | str):
            return "adaptive" if value.literal else "disabled"
        return super().thinking_mode(request, value)

    def default_limit(self, request: Request) -> int | None:
        is_old = not (request.allows(PACKAGE, "2.49.0") and request.allows("pydantic-ai", "2.49.0"))
        return 4096 if is_old else None

    def hidden_force(self, request: Request) -> HiddenForce | None:
        for value in request.at(("output_type",)) + request.at(("result_type",)):
            if not getattr(value.thing, "path", "").endswith(UNFORCED):
                native = request.platform == "api"
                wrapper = "pydantic_ai." + ("NativeOutput" if native else "PromptedOutput")
                advice = f"use `{wrapper.partition('.')[2]}`"
                package = "pydantic-ai" if request.limit("pydantic-ai") else PACKAGE
                change = Respelling(value.site, wrapper=wrapper)
                return HiddenForce(value.site, KNOWS_TARGET, advice, change, package)
        return None

    def call_method(self, t: Tracer, value: Value, name: str, args: Args, node: ast.AST) -> Values:
        handle = value.expect(Handle)
        if name.startswith(("run", "iter")) and args.get(
            None, "model", "model_settings", "output_type"
        ):
            _agent(t, handle.settings, args.get(None, "model"), args, node, handle)
        return t.unknown(node)


PYDANTIC_AI = PydanticAi()


def _agent(
    t: Tracer,
    earlier: Mapping | None,
    models: Values,
    args: Args,
    node: ast.AST,
    base: Handle | None,
) -> Values:
    found = []
    for model in (*t.force(models),) or (None,):
        handle = model.thing if model and isinstance(model.thing, Handle) else None
        layers = [layer for layer in (earlier, handle and handle.settings, args.keywords) if layer]
        settings = sending.layered(t, node, *layers)
        settings.site = earlier.site if earlier else args.keywords.site
        if model:
            settings.entries["model"] = handle.settings.get("model") if handle else [model]
        found += sending.configure(t, PYDANTIC_AI, settings, node, base=handle or base)
    return found


class PydanticAiAdapter(Adapter):
    packages = ("pydantic_ai",)
    names = frozenset(
        {
            "Agent",
            "AnthropicModel",
            "BedrockConverseModel",
            "AnthropicModelSettings",
            "ModelSettings",
        }
    )
    needles = (b"pydantic_ai",)
    lines = r"pydantic_ai(?:\.Agent\b|[.\w]* import [\s\w,(]*?\b(?:Agent|AnthropicModel)\b)"

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if not callee.path.startswith("pydantic_ai.") or callee.name not in self.names:
            return None
        if callee.name.endswith("Settings"):
            return [t.value(args.keywords, node)]
        if callee.name == "Agent":
            return _agent(t, None, args.get(0, "model"), args, node, None)
        args.keywords.entries["model"] = args.get(0, "model_name")
        return sending.configure(t, PYDANTIC_AI, args.keywords, node)


ADAPTER = PydanticAiAdapter()
