"""LiteLLM: its completion functions, its Router and its proxy's config file."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries.library import Adapter, Requirement, Route
from opus_migrate.lint.libraries.openai_client import CHAT_ROUTES, REPLY, Chat
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.values import Args, Handle, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.project import Project
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

COMPLETIONS = frozenset({"completion", "acompletion", "completion_with_retries"})
KNOWS_TARGET = "1.104.0"


def deployments(t: Tracer, model_list: Values) -> Iterator[tuple[object, Mapping]]:
    """Each entry's alias and request fields."""
    for item in t.items(t.force(model_list), t.frame.source.outline):
        for entry in (v.thing for v in t.force(item.values) if isinstance(v.thing, Mapping)):
            for params in t.force(entry.get("litellm_params")):
                if isinstance(params.thing, Mapping):
                    yield entry.literal("model_name"), params.thing


class LiteLlm(Chat):
    name = package = "litellm"
    routes = {
        **CHAT_ROUTES,
        "thinking": (("thinking",), ("reasoning_effort",), ("extra_body", "thinking")),
        "effort": (("reasoning_effort",), ("output_config", "effort")),
    }
    counted = certain = True

    def write_route(self, request: Request, field: str) -> Route | None:
        # An effort alone turns adaptive thinking on.
        return None if field.endswith("thinking") else super().write_route(request, field)

    def default_limit(self, request: Request) -> int | None:
        return None if request.allows("litellm", KNOWS_TARGET) else 4096

    def requirements(self, request: Request) -> Iterator[Requirement]:
        if request.at(("response_format",)):
            yield Requirement("litellm", KNOWS_TARGET, "it forces a tool for `response_format`")

    def call_method(self, t: Tracer, handle: Value, name: str, args: Args, node: ast.AST) -> Values:
        router = handle.expect(Handle)
        if name not in COMPLETIONS:
            return t.unknown(node)
        aliases = {value.literal for value in t.force(args.get(0, "model"))}
        found = list(deployments(t, router.settings.get("model_list")))
        replies = []
        for params in [p for alias, p in found if alias in aliases] or [p for _, p in found]:
            arguments = sending.layered(t, node, params, args.keywords)
            arguments.entries["model"] = params.get("model")
            replies += sending.reply(t, sending.send(t, self, arguments, node), REPLY, node)
        return t.choice(replies)


LITELLM = LiteLlm()


class LiteLlmAdapter(Adapter):
    packages = ("litellm",)
    names = COMPLETIONS | {"Router"}
    needles = (b"litellm",)
    lines = (
        r"litellm(?:\.a?completion\w*|\.Router\(| as \w"
        r"|(?:\.main)? import [\s\w,(]*?\ba?completion\b"
        r"|(?:\.router)? import [\s\w,(]*?\bRouter\b(?=[\s\S]*= Router\())"
    )

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if callee.name not in self.names or not re.fullmatch(
            r"litellm(\.main|\.router)?\.\w+", callee.path
        ):
            return None
        if callee.name == "Router":
            args.keywords.entries["model_list"] = args.get(0, "model_list")
            self._deploy(t, args.keywords)
            return [t.value(Handle(LITELLM, args.keywords), node)]
        for name, values in zip(("model", "messages"), args.positional, strict=False):
            args.keywords.entries[name] = values
        return sending.reply(t, sending.send(t, LITELLM, args.keywords, node), REPLY, node)

    def config_files(self, project: Project) -> Iterable[str]:
        yaml = (paths for name, paths in project.others.items() if name.endswith((".yaml", ".yml")))
        return (
            path
            for paths in yaml
            for path in paths
            if b"litellm_params" in (data := project.read(path)) and b"opus" in data
        )

    def read_config(self, t: Tracer, table: Mapping) -> None:
        self._deploy(t, table)

    def _deploy(self, t: Tracer, table: Mapping) -> None:
        for _, params in deployments(t, table.get("model_list")):
            with t.within(type(t.frame)(params.site.source), t.path):
                sending.send(t, LITELLM, params, params.site.node).is_draft = True


ADAPTER = LiteLlmAdapter()
