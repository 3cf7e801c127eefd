"""boto3's `bedrock-runtime` client: Converse, and the Messages body through `invoke_model`."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries import shapes
from opus_migrate.lint.libraries.http import with_body
from opus_migrate.lint.libraries.library import Adapter, Library, Routes, body_routes
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.replies import Part, Shape
from opus_migrate.lint.tracer.values import Args, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

_TOOL_USE = Shape(
    "call", {"toolUseId": Shape("id"), "name": Shape("name"), "input": Shape("input")}
)
_REASONING = Shape(
    "reasoning",
    {"reasoningText": Shape("reasoning", {"text": shapes.THINKING, "signature": shapes.SIGNATURE})},
)
_CONTENT = Shape(
    "content",
    items=(
        Shape("block", {"reasoningContent": _REASONING}, kind="thinking"),
        Shape("block", {"text": shapes.TEXT}, kind="text"),
        Shape("block", {"toolUse": _TOOL_USE}, kind="tool_use"),
    ),
    picked=Shape(
        "block", {"text": shapes.TEXT, "toolUse": _TOOL_USE, "reasoningContent": _REASONING}
    ),
)
_DELTAS = (
    Shape(
        "delta",
        {"reasoningContent": Shape("reasoning", {"text": shapes.THINKING})},
        kind="thinking",
    ),
    Shape("delta", {"text": shapes.TEXT}, kind="text"),
)
_EVENTS = (
    *(
        Shape("event", {"contentBlockDelta": shapes.wrapper(delta=d)}, kind="delta")
        for d in _DELTAS
    ),
    *(
        Shape("event", {name: shapes.OTHER}, kind=name)
        for name in (
            "messageStart",
            "contentBlockStart",
            "contentBlockStop",
            "messageStop",
            "metadata",
        )
    ),
)
CONVERSE_REPLY = Shape(
    "wrapper",
    {
        "output": shapes.wrapper(message=Shape("message", {"content": _CONTENT})),
        "stopReason": Shape("stop_reason"),
        "stream": Shape("stream", items=_EVENTS),
    },
    plain=True,
)
_CHUNKS = tuple(
    shapes.wrapper(chunk=shapes.wrapper(bytes=shapes.encoded(event))) for event in shapes.RAW_EVENTS
)
INVOKE_REPLY = shapes.wrapper(body=shapes.encoded(shapes.MESSAGE))
INVOKE_STREAM = shapes.wrapper(body=Shape("stream", items=_CHUNKS))


def extra_routes(extra: str) -> Routes:
    """The API's own fields, inside the dictionary that Converse passes through."""
    return {
        "thinking": ((extra, "thinking"), (extra, "reasoning_config")),
        "effort": ((extra, "output_config", "effort"), ("outputConfig", "effort")),
        "top_k": ((extra, "top_k"),),
        "betas": ((extra, "anthropic_beta"),),
    }


class Bedrock(Library):
    name = package = "boto3"
    claude_only = False
    allows_strict = False

    def platform(self, request: Request) -> str:
        return "bedrock-runtime"


class Invoke(Bedrock):
    routes = body_routes(("body",), model=(("modelId",),), betas=(("body", "anthropic_beta"),))


class Converse(Bedrock):
    routes = {
        **extra_routes("additionalModelRequestFields"),
        "model": (("modelId",),),
        "max_tokens": (("inferenceConfig", "maxTokens"),),
        "temperature": (("inferenceConfig", "temperature"),),
        "top_p": (("inferenceConfig", "topP"),),
        "messages": (("messages",),),
        "system": (("system",),),
        "tools": (("toolConfig", "tools"),),
        "tool_choice": (("toolConfig", "toolChoice"),),
    }
    auto_choice: object = {"auto": {}}
    system_style = "blocks"

    def is_forced(self, request: Request, choice: Value) -> bool | None:
        if not isinstance(choice.thing, Mapping):
            return None
        return bool(request.child(choice, "any") or request.child(choice, "tool"))

    def forced_name(self, request: Request, choice: Value) -> Values:
        return [
            name for tool in request.child(choice, "tool") for name in request.child(tool, "name")
        ]

    def no_call_test(self, name: str, reply: Part) -> str | None:
        return f'{name}["stopReason"] == "end_turn"' if reply.shape is CONVERSE_REPLY else None


INVOKE, CONVERSE = Invoke(), Converse()


class BedrockAdapter(Adapter):
    packages = ("boto3", "botocore", "aioboto3")
    names = frozenset(
        {"converse", "converse_stream", "invoke_model", "invoke_model_with_response_stream"}
    )
    needles = (b".converse", b".invoke_model")
    lines = r"\.(?:converse(?:_stream)?|invoke_model(?:_with_response_stream)?)\b"

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        name, keywords = callee.name, args.keywords
        is_bedrock = "modelId" in keywords.entries or (
            keywords.unknown and "boto" in t.frame.source.text
        )
        if name not in self.names or not is_bedrock:
            return None
        streamed = name.endswith("stream")
        if name.startswith("converse"):
            call = sending.send(t, CONVERSE, keywords, node, streamed=streamed)
            return sending.reply(t, call, CONVERSE_REPLY, node)
        arguments = with_body(t, keywords, args.get(None, "body"))
        call = sending.send(t, INVOKE, arguments, node, streamed=streamed)
        return sending.reply(t, call, INVOKE_STREAM if streamed else INVOKE_REPLY, node)


ADAPTER = BedrockAdapter()
