"""Requests made by hand, through requests, httpx, aiohttp or urllib."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries import openai_client, shapes
from opus_migrate.lint.libraries.library import Adapter, Library, body_routes
from opus_migrate.lint.tracer import constants, sending
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import Args, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

REPLY = shapes.http_response(shapes.MESSAGE, shapes.RAW_EVENTS)
CHAT_REPLY = shapes.http_response(openai_client.REPLY)


class Http(Library):
    name = "HTTP"
    routes = body_routes(("body",), betas=(("headers", "anthropic-beta"),))


class ChatHttp(openai_client.OpenRouter):
    name, package = "HTTP", ""
    routes = {
        field: tuple(("body", *(key for key in route if key != "extra_body")) for route in routes)
        for field, routes in openai_client.OpenRouter.routes.items()
    }

    def no_call_test(self, name: str, reply: Part) -> str | None:
        return f'{name}["choices"][0]["finish_reason"] == "stop"' if reply.plain else None


HTTP, CHAT_HTTP = Http(), ChatHttp()


def _decoded(t: Tracer, value: Value) -> Values:
    """The dictionary inside `json.dumps(...)` or `json.dumps(...).encode()`."""
    links = value.thing.chain() if isinstance(value.thing, Opaque) else ()
    for link in links:
        if link.args and link.path.endswith(("dumps()", "builtins.bytes()")):
            inner = t.force(link.args.get(0))
            return [found.under(value.when) for v in inner for found in _decoded(t, v)]
    return [value]


def with_body(t: Tracer, keywords: Mapping, body: Values) -> Mapping:
    arguments = Mapping(keywords.site, keywords.guard)
    arguments.entries, arguments.unknown = dict(keywords.entries), keywords.unknown
    arguments.entries["body"] = [found for value in t.force(body) for found in _decoded(t, value)]
    return arguments


class HttpAdapter(Adapter):
    packages = ("requests", "httpx", "httpx2", "aiohttp", "urllib3")
    names = frozenset({"post", "request", "stream", "Request", "urlopen"})
    needles = (
        b'/v1/messages"',
        b"/v1/messages'",
        b"anthropic-version",
        b"api.anthropic.com",
        b"openrouter.ai/api/v1/chat/completions",
    )
    lines = r"\.post\(|\((?=\s*(?:method=)?[\"']POST)|urlopen\(|request\.Request\("

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        name = callee.name
        if name not in self.names:
            return None
        if name == "urlopen" and any(isinstance(value.thing, Part) for value in args.get(0)):
            return args.get(0)
        url_at = 1 if name in ("request", "stream") else 0
        body = args.get(None, "json", "data", "content", "body") or args.get(url_at + 1)
        if not body:
            return None
        places = [*args.get(url_at, "url"), t.value(callee, node)]
        url = " ".join(text.literal for text in constants.texts(t, places))
        arguments = with_body(t, args.keywords, body)
        if name == "Request":
            arguments.entries["headers"] = args.get(2, "headers")
        tables = [v.thing for v in arguments.get("body") if isinstance(v.thing, Mapping)]
        models = [str(v.literal) for table in tables for v in t.force(table.get("model"))]
        to_claude = any("claude" in model for model in models)
        if "chat/completions" in url and (to_claude or "openrouter" in url):
            call = sending.send(t, CHAT_HTTP, arguments, node)
            return sending.reply(t, call, CHAT_REPLY, node)
        has_body = to_claude and any("messages" in table.entries for table in tables)
        if "/batches" in url or not (
            has_body or re.search(r"v1\W*messages|anthropic.*messages", url)
        ):
            return None
        operation = "count_tokens" if "count_tokens" in url else "create"
        return sending.reply(t, sending.send(t, HTTP, arguments, node, operation), REPLY, node)


ADAPTER = HttpAdapter()
