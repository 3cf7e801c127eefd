"""Claude Code's project files, and the Agent SDK, whose options become Claude Code's flags."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries.library import Adapter, Ignored, Library, Requirement, Route
from opus_migrate.lint.models import effort_for_budget
from opus_migrate.lint.tracer import constants, sending
from opus_migrate.lint.tracer.values import Args, Const, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.project import Project
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

FIRST_RELEASE, FIRST_SDK = "2.1.280", "0.2.158"  # The second is the first wheel with the first.
FLAGS = {"--model": "model", "--fallback-model": "fallback_model", "--effort": "effort"}
ALIASES = ("opus", "best", "opusplan", "opus[1m]")
PROJECT_FILE = r"/\.claude/(settings[^/]*\.json|(agents|commands)/.+\.md|skills/.+/SKILL\.md)$"
MODEL_VARIABLES = (
    "ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL", "ANTHROPIC_CUSTOM_MODEL_OPTION",
)  # fmt: skip
MODEL_KEYS = ("model", "fallbackModel", "fallback_model", "advisorModel")
BUDGETS: tuple[Route, ...] = (("max_thinking_tokens",), ("env", "MAX_THINKING_TOKENS"))


class ClaudeCode(Library):
    name = "Claude Code"
    counted = claude_only = sends_thinking = False

    def __init__(self, effort_key: str) -> None:
        self.routes = {
            "model": (*((key,) for key in MODEL_KEYS), *(("env", key) for key in MODEL_VARIABLES)),
            "effort": ((effort_key,), ("env", "CLAUDE_CODE_EFFORT_LEVEL")),
            "system": (("system_prompt",),),
        }

    def requirements(self, request: Request) -> Iterator[Requirement]:
        is_sdk = self is OPTIONS and request.site.source.is_python
        if is_sdk and request.id_site and not request.at(("cli_path",)):
            reason = f"it bundles a Claude Code older than {FIRST_RELEASE}"
            yield Requirement("claude-agent-sdk", FIRST_SDK, reason)

    def caveats(self, request: Request) -> Iterator[str]:
        yield (
            f"Claude Code knows Opus 5.5 from {FIRST_RELEASE}, which claude-agent-sdk bundles from "
            f"{FIRST_SDK}. A later model may need a later release."
        )

    def ignored_settings(self, request: Request) -> Iterator[Ignored]:
        main = request.at(("model",))
        if main and not any(value.node is request.model.node for value in main):
            return  # They are about the main model, which may well honour them.
        for value in request.at(("alwaysThinkingEnabled",)):
            if value.literal is False:
                yield Ignored(value, "alwaysThinkingEnabled", "low")
        for route in BUDGETS:
            for value in request.at(route):
                yield Ignored(value, route[-1], effort_for_budget(_number(value)))
        for name, effort in (("DISABLE_THINKING", "low"), ("DISABLE_ADAPTIVE_THINKING", None)):
            for value in request.at(("env", f"CLAUDE_CODE_{name}")):
                if value.literal not in ("0", 0, ""):
                    yield Ignored(value, f"CLAUDE_CODE_{name}", effort)
        for value in request.at(("thinking",)):
            mode = self.thinking_mode(request, value)
            budget = next(map(_number, request.child(value, "budget_tokens")), None)
            if mode in ("disabled", "budget"):
                yield Ignored(
                    value, "thinking", effort_for_budget(0 if mode == "disabled" else budget)
                )


def _number(value: Value) -> int | None:
    return int(value.literal) if str(value.literal).isdigit() else None


SETTINGS, OPTIONS, COMMAND = ClaudeCode("effortLevel"), ClaudeCode("effort"), ClaudeCode("effort")


def _send(t: Tracer, library: Library, table: Mapping, node: ast.AST) -> None:
    call = sending.send(t, library, table, node, "agent")
    main = {value.node for value in table.get("model")}
    call.models = [
        value.holding(Const(t.project.target.id)) if value.literal in ALIASES else value
        for value in call.models
        # A fallback or a subagent on another model has no claim on these settings.
        if value.node in main or "opus" in str(value.literal)
    ]


class ClaudeCodeAdapter(Adapter):
    packages = ("claude_agent_sdk", "claude_code_sdk")
    names = frozenset({
        "ClaudeAgentOptions", "ClaudeCodeOptions", "AgentDefinition", "ThinkingConfigDisabled",
        "ThinkingConfigEnabled", "ThinkingConfigAdaptive",
    })  # fmt: skip
    needles = (b"claude_agent_sdk", b"claude_code_sdk", b'"--model"', b"'--model'")
    lines = r"""Claude(?:Agent|Code)Options\(|AgentDefinition\(|[\[,]\s*["']--model["']"""

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        if not callee.path.startswith(self.packages) or callee.name not in self.names:
            return None
        if callee.name.startswith("Thinking"):
            return [t.value(args.keywords, node)]
        _send(t, OPTIONS, args.keywords, node)
        return t.unknown(node)

    def read_command(self, t: Tracer, words: list[Values], node: ast.AST) -> bool:
        table = t.mapping(node)
        for flag, values in pairwise(words):
            if key := next((FLAGS.get(str(word.literal)) for word in flag), None):
                table.entries[key] = t.force(values)
        if "model" not in table.entries:
            return False
        program = t.force(words[0])
        names = [*(text.literal for text in constants.texts(t, program)), program[0].site.code]
        is_claude = any("claude" in name.lower() for name in names)
        if is_claude:
            _send(t, COMMAND, table, node)
        return is_claude

    def config_files(self, project: Project) -> Iterable[str]:
        inside = (path for path in project.paths if ".claude" in path)
        return (
            path
            for path in inside
            if re.search(PROJECT_FILE, path.replace(os.sep, "/"))
            and re.search(rb"opus|best", project.read(path))
        )

    def read_config(self, t: Tracer, table: Mapping) -> None:
        is_settings = t.frame.source.path.suffix == ".json"
        _send(t, SETTINGS if is_settings else OPTIONS, table, table.site.node)


ADAPTER = ClaudeCodeAdapter()
