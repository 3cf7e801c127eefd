"""The `anthropic` SDK, on every platform that it has a client for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries import shapes
from opus_migrate.lint.libraries.library import Adapter, Library, Requirement, Route, body_routes
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.replies import Shape
from opus_migrate.lint.tracer.values import Args, Mapping, Opaque, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

HEADER: Route = ("extra_headers", "anthropic-beta")
METHOD = re.compile(
    r"messages(?P<raw>\.with_\w+_response)?\.(?P<name>create|stream|parse|tool_runner|count_tokens)$"
)
PLATFORMS = {"BedrockMantle": "bedrock-mantle", "Bedrock": "bedrock-runtime", "Foundry": "foundry"}
BATCH_RESULTS = Shape(
    "stream", items=(shapes.wrapper(result=shapes.wrapper(message=shapes.MESSAGE)),)
)


def client_setting(request: Request, name: str) -> Values:
    links = request.call.client.chain() if request.call.client else ()
    return next((found for link in links if link.args and (found := link.args.get(None, name))), [])


class Sdk(Library):
    name = package = "anthropic"
    routes = body_routes((), ("extra_body",), betas=(HEADER, ("betas",)), timeout=(("timeout",),))
    has_ceiling = True

    def _is_beta(self, request: Request) -> bool:
        return bool(request.call.client and ".beta." in request.call.client.path)

    def write_route(self, request: Request, field: str) -> Route | None:
        if field == "betas":
            plain = not self._is_beta(request) or self.standing_betas(request)
            return HEADER if plain else ("betas",)
        # Only the beta client has types for these; `extra_body` keeps a type checker content.
        untyped = field == "beta_thinking" and not self._is_beta(request)
        first = {"effort": "0.77.0", "format": "0.77.0", "thinking": "0.47.0"}.get(field)
        route = super().write_route(request, field)
        too_old = first and not request.allows("anthropic", first)
        return ("extra_body", *route) if route and (untyped or too_old) else route

    def platform(self, request: Request) -> str:
        path = request.call.client.path if request.call.client else ""
        named = (platform for name, platform in PLATFORMS.items() if f"Anthropic{name}" in path)
        return next(named, super().platform(request))

    def has_timeout(self, request: Request) -> bool:
        return "timeout" in request.call.arguments.entries or bool(
            client_setting(request, "timeout")
        )

    def standing_betas(self, request: Request) -> Values:
        headers = client_setting(request, "default_headers")
        return [beta for table in headers for beta in request.child(table, "anthropic-beta")]

    def requirements(self, request: Request) -> Iterator[Requirement]:
        if request.call.operation == "stream":
            yield Requirement(
                "anthropic", "0.47.0", "its stream helper cannot read thinking blocks"
            )
        if any(tool.kind.startswith("computer_toolset") for tool in request.tools):
            yield Requirement("anthropic", "0.124.0", "its tool calls have no `toolset_name`")


class Batch(Library):
    name = package = "anthropic"

    def platform(self, request: Request) -> str:
        return SDK.platform(request)


class Managed(Library):
    """A managed agent. The service builds its requests, so only the ID needs to change."""

    name = package = "anthropic"
    routes = {"model": (("model",),)}
    counted = False


SDK, BATCH, MANAGED = Sdk(), Batch(), Managed()


def reply_shape(name: str, path: str, streamed: bool) -> Shape:
    shape = shapes.RAW_STREAM if streamed else shapes.MESSAGE
    if name == "stream":
        return shapes.HELPER_STREAM
    if name == "tool_runner":
        each = shapes.HELPER_STREAM if streamed else shapes.MESSAGE
        return Shape("stream", {"until_done": shapes.MESSAGE}, items=(each,))
    if name == "count_tokens":
        return shapes.OTHER
    if "_response." in path:
        return shapes.http_response(shapes.MESSAGE, parse=shape)
    return shape


class SdkAdapter(Adapter):
    packages = ("anthropic",)
    names = frozenset({
        "create", "stream", "parse", "tool_runner", "count_tokens", "results", "Request",
        "messages", "update",
    })  # fmt: skip
    needles = (b"messages",)
    lines = (
        r"messages\s*\.\s*(?:with_\w+_response\s*\.\s*)?"
        r"(?:create|stream|parse|tool_runner|count_tokens|batches)\b"
        r"|Anthropic\w*\([^()\n]*\)(?:\.beta)?\.messages|client(?:\.beta)?\.messages\b"
    )

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        path, keywords = callee.path, args.keywords
        from_sdk = path.startswith("anthropic.")
        if path.startswith("anthropic.types.") and not args.positional:
            return [t.value(keywords, node)]  # A TypedDict.
        if path.endswith("messages.batches.create"):
            return self._batch(t, callee, args, node)
        if path.endswith("messages.batches.results"):
            t.batch_readers[t.unit] = None
            t.trace.follows_reply |= any(call.followed for call in t.batches)
            near = [call for call in t.batches if call.site.source is t.frame.source] or t.batches
            return t.choice(
                [v for call in near[-8:] for v in sending.reply(t, call, BATCH_RESULTS, node)]
            )
        if re.search(r"beta\.agents\.(create|update)$", path) and keywords.get("model"):
            sending.send(t, MANAGED, keywords, node, "agent", callee)
            return t.unknown(node)
        match = METHOD.search(path)
        if not match or "threads." in path or "response_model" in keywords.entries:
            return None
        has_fields = "model" in keywords.entries or "max_tokens" in keywords.entries
        if not (from_sdk or has_fields or (keywords.unknown and "nthropic" in t.frame.source.text)):
            return None
        name = match["name"]
        call = sending.send(t, SDK, keywords, node, name, callee, streamed=name == "stream")
        return sending.reply(t, call, reply_shape(name, path, call.streamed), node)

    def _batch(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values:
        entries = t.elements(t.force(args.get(0, "requests")), node)
        for entry in t.force(entries):
            known = entry.thing.get("params") if isinstance(entry.thing, Mapping) else [entry]
            for params in t.force(known):
                table = params.thing if isinstance(params.thing, Mapping) else t.mapping(node)
                if table is not params.thing:
                    table.unknown.append(params)
                with t.within(t.frame, t.optional(params.when | entry.when)):
                    t.batches.append(sending.send(t, BATCH, table, node, "batch", callee))
        return t.unknown(node)


ADAPTER = SdkAdapter()
