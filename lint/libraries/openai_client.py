"""The OpenAI client, pointed at Claude's compatibility endpoint or at OpenRouter."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries import shapes
from opus_migrate.lint.libraries.library import SAMPLING, Adapter, Library, Route, Routes
from opus_migrate.lint.tracer import constants, sending
from opus_migrate.lint.tracer.replies import Part, Shape
from opus_migrate.lint.tracer.values import Args, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

_MESSAGE = Shape("message", {"content": Shape("final_text"), "role": "assistant"})
_CHOICE = shapes.wrapper(message=_MESSAGE, delta=shapes.wrapper(content=Shape("final_text")))
REPLY = shapes.wrapper(choices=Shape("wrapper", items=(_CHOICE,)), model=Shape("model"))
CHAT_ROUTES: Routes = {
    **{name: ((name,),) for name in ("model", "messages", "tools", "tool_choice", "stream")},
    **{name: ((name,), ("extra_body", name)) for name in SAMPLING},
    "max_tokens": (("max_tokens",), ("max_completion_tokens",)),
}


class Chat(Library):
    """The Chat Completions spelling."""

    name = package = "openai"
    routes: Routes = {**CHAT_ROUTES, "thinking": (("extra_body", "thinking"),)}
    claude_only = counted = certain = sends_thinking = allows_strict = False
    auto_choice = "auto"
    system_style = "message"

    def is_forced(self, request: Request, choice: Value) -> bool | None:
        if isinstance(choice.literal, str):
            return choice.literal not in ("auto", "none")
        if not isinstance(choice.thing, Mapping):
            return None
        return not any(kind.literal in ("auto", "none") for kind in request.child(choice, "type"))

    def forced_name(self, request: Request, choice: Value) -> Values:
        if isinstance(choice.literal, str):
            return [] if choice.literal in ("any", "required") else [choice]
        holders = request.child(choice, "function") or [choice]
        return [name for holder in holders for name in request.child(holder, "name")]

    def no_call_test(self, name: str, reply: Part) -> str | None:
        return f'{name}.choices[0].finish_reason == "stop"' if reply.shape is REPLY else None

    def thinking_mode(self, request: Request, value: Value) -> str | None:
        switches = [value, *request.child(value, "effort"), *request.child(value, "enabled")]
        if any(switch.literal is False or switch.literal == "none" for switch in switches):
            return "disabled"
        is_level = isinstance(value.literal, str)
        has_type = request.child(value, "type")
        if is_level or (isinstance(value.thing, Mapping) and not has_type):
            return "adaptive"
        return super().thinking_mode(request, value)


class OpenRouter(Chat):
    routes: Routes = {
        **CHAT_ROUTES,
        "thinking": (
            ("extra_body", "reasoning"),
            ("extra_body", "thinking"),
            ("reasoning_effort",),
        ),
        "effort": (("extra_body", "reasoning", "effort"), ("reasoning_effort",)),
    }
    certain = counted = dotted_ids = True

    def write_route(self, request: Request, field: str) -> Route | None:
        return None if field == "thinking" else super().write_route(request, field)


CHAT, OPENROUTER = Chat(), OpenRouter()


class OpenAiAdapter(Adapter):
    packages = ("openai",)
    names = frozenset({"create", "parse", "stream"})
    needles = (b"completions",)
    lines = r"completions\s*\.\s*(?:create|parse|stream)\b"

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if not re.search(r"chat\.completions\.\w+$", callee.path) or callee.name not in self.names:
            return None
        if "response_model" in args.keywords.entries and "instructor" in callee.path:
            return None
        given = [v for link in callee.chain() if link.args for v in link.args.get(None, "base_url")]
        places = " ".join(
            text.literal for text in constants.texts(t, given + args.get(None, "model"))
        )
        library = OPENROUTER if "openrouter" in places or "anthropic/" in places else CHAT
        call = sending.send(t, library, args.keywords, node, streamed=callee.name == "stream")
        return sending.reply(t, call, REPLY, node)


ADAPTER = OpenAiAdapter()
