"""What each model rejects with a 400."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

Json = dict[str, Any]

TOOLSET = "computer_toolset_20260801"
BINDING_BETA = "thinking-binding-controls-2026-08-01"
UPDATES_BETA = "thinking-display-updates-2026-08-18"
COMPUTER_BETA = "computer-use-2025-11-24"
TOOL_CHANGES_BETA = "mid-conversation-tool-changes-2026-07-01"
INLINE_TOOLS_BETA = "inline-tools-2026-09-15"
OUTPUT_FORMAT_BETA = "structured-outputs-2025-11-13"
EDITOR_NAMES = {
    "text_editor_20250124": "str_replace_editor",
    "text_editor_20250728": "str_replace_based_edit_tool",
}
RETIRED_TOOLS = ("text_editor_20250124", "code_execution_20250522")
SAMPLING = ("temperature", "top_p", "top_k")
FIELDS = {
    *SAMPLING, "model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking",
    "output_config", "stream", "metadata", "stop_sequences", "cache_control", "service_tier",
    "context_management", "anthropic_version", "anthropic_beta", "output_format",
}  # fmt: skip
NOT_IN_STRICT = {
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength",
    "maxLength", "maxItems", "uniqueItems", "oneOf", "not", "if", "patternProperties",
}  # fmt: skip


class Rejected(Exception):
    """The request gets a 400 with this message."""


@dataclass(frozen=True)
class Model:
    thinking: tuple[str, ...]
    thinks_by_default: bool = False
    effort: str | None = "high"  # The default level; None where the field is refused.
    sampling: bool = False
    prefill: bool = False
    toolset: bool = True
    bound: bool = False  # The 5.5 generation: no forced tool, thinking bound to its prefix.


MODELS = {
    "opus-5-6": Model(("adaptive",), True, "medium", bound=True),
    "opus-5-5": Model(("adaptive",), True, "medium", bound=True),
    "opus-5": Model(("adaptive", "disabled"), True),
    "sonnet-5": Model(("adaptive", "disabled"), True),
    "opus-4-8": Model(("adaptive", "disabled")),
    "opus-4-7": Model(("adaptive", "disabled"), toolset=False),
    "opus-4-6": Model(("adaptive", "disabled", "enabled"), sampling=True, toolset=False),
    "sonnet-4-6": Model(("adaptive", "disabled", "enabled"), sampling=True, toolset=False),
    "opus-4-5": Model(("disabled", "enabled"), sampling=True, prefill=True, toolset=False),
    "haiku-4-5": Model(
        ("disabled", "enabled"), effort=None, sampling=True, prefill=True, toolset=False
    ),
}


@dataclass
class Request:
    body: Json
    betas: set[str]
    platform: str = "api"  # Or "bedrock", "vertex", "openrouter".
    version: str = "2023-06-01"

    @property
    def name(self) -> str:
        """The model's short name. Only 4.5 and 4.6 IDs may carry a date or version suffix."""
        given = self.body.get("model", "")
        prefix = r"(?:\w+\.)?anthropic\." if self.platform == "bedrock" else ""
        if self.platform == "openrouter":
            slug = re.fullmatch(r"anthropic/(claude-\w+-\d(?:\.\d)?)", given)
            require(slug, f"{given} is not a valid model ID")
            given = slug[1].replace(".", "-")
        match = re.fullmatch(rf"{prefix}claude-(\w+-\d(?:-\d)?)([-@]\d{{8}})?(-v1(?::0)?)?", given)
        if not match or match[1] not in MODELS:
            raise Rejected(f"model: {given} not found")
        if (match[2] or match[3]) and not match[1].endswith(("4-5", "4-6")):
            raise Rejected(f"model: {given} not found")
        return match[1]

    @property
    def model(self) -> Model:
        return MODELS[self.name]

    def part(self, field: str) -> Json:
        return self.body.get(field) or {}

    @property
    def tools(self) -> list[Json]:
        return self.body.get("tools") or []

    @property
    def added_tools(self) -> list[Json]:
        """The `tool_reference` or `tool_definition` of each `tool_addition` block."""
        content = (block for turn in self.body["messages"] for block in blocks(turn["content"]))
        return [block["tool"] for block in content if block["type"] == "tool_addition"]

    @property
    def output_format(self) -> Json:
        return self.part("output_config").get("format") or self.part("output_format")

    @property
    def forced(self) -> bool:
        return self.part("tool_choice").get("type") in ("any", "tool")


def blocks(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def require(condition: object, message: str) -> None:
    if not condition:
        raise Rejected(message)


def enforce(request: Request) -> None:
    for field in request.body:
        require(field in FIELDS, f"{field}: Extra inputs are not permitted")
    if "output_format" in request.body:
        require(OUTPUT_FORMAT_BETA in request.betas, f"output_format: needs {OUTPUT_FORMAT_BETA}")
    require(request.body.get("max_tokens", 0) <= 128_000, "max_tokens: above the model's maximum")
    for field in SAMPLING:
        allowed = request.version < "2026-10-21" and (
            request.model.sampling or (field, request.body.get(field)) == ("temperature", 1)
        )
        require(field not in request.body or allowed, f"`{field}` is deprecated for this model.")
    _thinking(request)
    _tools(request)
    _messages(request)


def _thinking(request: Request) -> None:
    thinking, effort = request.part("thinking"), request.part("output_config").get("effort")
    kind = thinking.get("type")
    if "thinking" in request.body:
        require(
            kind in request.model.thinking,
            f'"thinking.type.{kind}" is not supported for this model.',
        )
    keys = {"adaptive": {"display"}, "enabled": {"display", "budget_tokens"}}.get(str(kind), set())
    if kind == "adaptive" and BINDING_BETA in request.betas:
        keys.add("block_binding")
    for key in thinking.keys() - keys - {"type"}:
        raise Rejected(f"thinking.{kind}.{key}: Extra inputs are not permitted")
    require(
        thinking.get("display") in (None, "omitted", "summarized", "updates"), "thinking.display"
    )
    if thinking.get("display") == "updates":
        require(UPDATES_BETA in request.betas, f"thinking.display: needs {UPDATES_BETA}")
    if effort:
        require(request.model.effort, "This model does not support the effort parameter.")
        require(effort in ("low", "medium", "high", "xhigh", "max"), "output_config.effort")
        require(kind != "disabled" or effort not in ("xhigh", "max"), "effort needs thinking")


def _tools(request: Request) -> None:
    require(
        not (request.forced and request.model.bound),
        'tool_choice: type "tool" and "any" are not supported for this model.',
    )
    choice = request.part("tool_choice")
    require("name" not in choice or choice["type"] == "tool", "tool_choice.name: not permitted")
    for added in request.added_tools:
        by_name = added["type"] == "tool_reference" and TOOL_CHANGES_BETA in request.betas
        require(by_name or INLINE_TOOLS_BETA in request.betas, "tool_addition needs a beta header")
    schemas = [tool["input_schema"] for tool in request.tools if tool.get("strict")]
    if output := request.output_format:
        schemas.append(output["schema"])
    for schema in schemas:
        # Seen in September 2026; later documentation disagrees, so a fix must not depend on it.
        require(request.platform != "bedrock", "strict: Extra inputs are not permitted")
        _strict(schema)
    for tool in request.tools:
        kind = tool.get("type", "")
        unsupported = f"'claude-{request.name}' does not support tool types: {kind}."
        require(kind not in RETIRED_TOOLS or not request.model.bound, unsupported)
        if name := EDITOR_NAMES.get(kind):
            require(tool["name"] == name, f"tools.{kind}.name: Input should be '{name}'")
        elif kind == TOOLSET:
            require(request.model.toolset, unsupported)
            for key in tool.keys() - {"type", "configs", "cache_control", "allowed_callers"}:
                raise Rejected(f"tools.{TOOLSET}.{key}: Extra inputs are not permitted")
            require(
                "fine-grained-tool-streaming-2025-05-14" not in request.betas,
                "fine-grained-tool-streaming-2025-05-14 cannot be used with a toolset",
            )
        elif kind.startswith("computer_"):
            exempt = request.platform == "bedrock" and request.name == "opus-5-5"
            require(
                kind == "computer_20251124" and (exempt or not request.model.bound), unsupported
            )
            require(COMPUTER_BETA in request.betas, f"{kind} needs {COMPUTER_BETA}")


def _strict(schema: Json) -> None:
    for key in schema.keys() & NOT_IN_STRICT:
        raise Rejected(f"schema: '{key}' is not supported")
    if schema.get("type") == "object":
        require(
            schema.get("additionalProperties") is False,
            "schema: 'additionalProperties' must be explicitly set to false",
        )
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for child in [
        *children,
        *schema.get("anyOf", []),
        *schema.get("allOf", []),
        schema.get("items"),
    ]:
        if child:
            _strict(child)


def _messages(request: Request) -> None:
    messages = request.body["messages"]
    require(
        messages[-1]["role"] != "assistant" or request.model.prefill,
        "This model does not support assistant message prefill.",
    )
    roles = [message["role"] for message in messages if message["content"]]
    require(
        not {("assistant", "system"), ("system", "user")} & set(pairwise(["assistant", *roles])),
        "a system message must follow a user message, and cannot precede one",
    )
    waiting: dict[str, str | None] = {}
    for message in messages:
        if message["role"] == "system":
            continue
        content = blocks(message["content"])
        results = {
            block["tool_use_id"]: block.get("toolset_name")
            for block in content
            if block["type"] == "tool_result"
        }
        require(results.keys() == waiting.keys(), "each tool_use needs exactly one tool_result")
        require(results == waiting, "tool_result.toolset_name must match its tool_use")
        waiting = {b["id"]: b.get("toolset_name") for b in content if b["type"] == "tool_use"}
