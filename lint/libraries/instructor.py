"""instructor, which forces a tool to get its `response_model`."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries import shapes
from opus_migrate.lint.libraries.anthropic_sdk import Sdk
from opus_migrate.lint.libraries.library import Adapter, HiddenForce, Respelling
from opus_migrate.lint.libraries.litellm import LITELLM
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.values import Args, Opaque, Values

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer


class Instructor(Sdk):
    name = package = "instructor"
    claude_only = False

    def hidden_force(self, request: Request) -> HiddenForce | None:
        modes = [getattr(mode.thing, "path", "") for mode in request.at(("mode",))]
        if request.get("tool_choice") or any(re.search("JSON|PARALLEL", mode) for mode in modes):
            return None
        site = request.call.site
        change = Respelling(site, "tool_choice", {"type": "auto"})
        return HiddenForce(site, "1.18.0", 'pass `tool_choice={"type": "auto"}`', change)


INSTRUCTOR = Instructor()


class InstructorAdapter(Adapter):
    packages = ("instructor",)
    names = frozenset({"create", "create_with_completion", "create_partial", "create_iterable"})
    needles = (b"response_model",)
    lines = r"\.create\w*\((?=[\s\S]{0,1000}?response_model)"

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if callee.name not in self.names or "response_model" not in args.keywords.entries:
            return None
        factory = next(
            (k for k in callee.chain() if re.fullmatch(r"instructor\.\w+\(\)", k.path)), None
        )
        # A client that is handed in is taken to be of the kind that this file makes.
        made = re.search(r"instructor\.from_\w+", t.frame.source.text)
        kind = factory.path if factory else made[0] if made else ""
        is_anthropic = not factory and callee.path.endswith("messages.create")
        if not is_anthropic and (not kind or "openai" in kind):
            return None
        layers = [factory.args.keywords] if factory and factory.args else []
        arguments = sending.layered(t, node, *layers, args.keywords)
        arguments.site = args.keywords.site
        if factory and factory.args and "provider" in factory.path and not arguments.get("model"):
            arguments.entries["model"] = factory.args.get(0, "model")
        wrapped = t.force(factory.args.get(0, "client")) if factory and factory.args else []
        client = next((v.thing for v in wrapped if isinstance(v.thing, Opaque)), None)
        library = LITELLM if "litellm" in kind else INSTRUCTOR
        call = sending.send(t, library, arguments, node, client=client)
        call.is_draft = True  # The library reads the reply.
        return sending.reply(t, call, shapes.OTHER, node)


ADAPTER = InstructorAdapter()
