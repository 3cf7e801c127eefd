"""LangChain's chat models for Anthropic and for AWS."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from opus_migrate.lint.libraries import shapes
from opus_migrate.lint.libraries.bedrock import extra_routes
from opus_migrate.lint.libraries.library import (
    Adapter,
    HiddenForce,
    Library,
    Respelling,
    Routes,
    body_routes,
)
from opus_migrate.lint.libraries.openai_client import OPENROUTER, OpenRouter
from opus_migrate.lint.tracer import sending
from opus_migrate.lint.tracer.records import Call
from opus_migrate.lint.tracer.replies import Part, Shape
from opus_migrate.lint.tracer.values import (
    Args,
    Function,
    Handle,
    Lazy,
    Mapping,
    Opaque,
    Seq,
    Value,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer

# `content` is a string for a lone text block, and a list once thinking comes with it.
MESSAGE = Shape("message", {"content": Shape("mixed"), "text": Shape("final_text")})
MESSAGES = Shape("stream", items=(MESSAGE,))
AGENT_STATE = shapes.wrapper(messages=Shape("wrapper", items=(MESSAGE,)))
ROLES = {
    "HumanMessage": "user", "AIMessage": "assistant", "SystemMessage": "system",
    "ToolMessage": "tool",
}  # fmt: skip
CALLS = {"invoke": MESSAGE, "__call__": MESSAGE, "stream": MESSAGES, "batch": MESSAGES}
STRUCTURED, AGENT_FORMAT, NEXT_STEP = "<structured output>", "<response format>", "<next step>"


def _functions(steps: Values) -> Values:
    """The plain functions among a chain's steps, `RunnableLambda`'s included."""
    inner = [
        v
        for step in steps
        if isinstance(step.thing, Opaque) and step.thing.args
        for v in step.thing.args.get(0)
    ]
    return [value for value in (*steps, *inner) if isinstance(value.thing, Function | Lazy)]


def _pipe_reply(t: Tracer, call: Call | None, settings: Mapping, node: ast.AST) -> None:
    if call and (readers := settings.get(NEXT_STEP)):
        t.apply(readers, [sending.reply(t, call, MESSAGE, node)], node)


class LangChain(Library):
    name = package = "langchain-anthropic"
    routes: Routes = body_routes(
        (),
        ("model_kwargs",),
        ("extra_body",),
        model=(("model",), ("model_name",)),
        max_tokens=(("max_tokens",), ("max_tokens_to_sample",)),
        effort=(("output_config", "effort"), ("effort",), ("reasoning_effort",)),
        betas=(("betas",),),
    )
    allows_strict = False
    auto_choice = "auto"
    system_style = "message"

    def is_forced(self, request: Request, choice: Value) -> bool | None:
        return (
            choice.literal
            if isinstance(choice.literal, bool)
            else OPENROUTER.is_forced(request, choice)
        )

    def forced_name(self, request: Request, choice: Value) -> Values:
        return OPENROUTER.forced_name(request, choice)

    def no_call_test(self, name: str, reply: Part) -> str | None:
        return f"not {name}.tool_calls" if reply.role == "message" else None

    def role(self, request: Request, turn: Value) -> object:
        pair = turn.thing.values if isinstance(turn.thing, Seq) else []
        role = pair[0].literal if pair else super().role(request, turn)
        return "assistant" if role == "ai" else role

    def default_limit(self, request: Request) -> int | None:
        return None if request.allows(self.package, "1.7.3") else 4096

    def hidden_force(self, request: Request) -> HiddenForce | None:
        for value in request.at((STRUCTURED,)):
            return self._structured_output(request, value)
        for value in request.at((AGENT_FORMAT,)):
            strategy = getattr(value.thing, "path", "")
            if not strategy.endswith("ProviderStrategy()"):
                wrapper = "langchain.agents.structured_output.ProviderStrategy"
                change = (
                    Respelling(value.site, wrapper=wrapper)
                    if self.package == "langchain-anthropic"
                    else None
                )
                fixed_in = None if strategy.endswith("ToolStrategy()") else "1.7.4"
                return HiddenForce(value.site, fixed_in, "use `ProviderStrategy`", change)
        return None

    def _structured_output(self, request: Request, value: Value) -> HiddenForce | None:
        # Later releases stop forcing, and then raise on a text reply; a schema suits them all.
        change = Respelling(value.site, "method", "json_schema")
        fixed = request.requires(self.package, "1.7.3")
        advice = 'pass `method="json_schema"`'
        return None if fixed else HiddenForce(value.site, "1.7.3", advice, change)

    def call_method(self, t: Tracer, value: Value, name: str, args: Args, node: ast.AST) -> Values:
        handle = value.expect(Handle)
        plain = name.removeprefix("a")
        if plain in CALLS:
            arguments = sending.layered(t, node, handle.settings, args.keywords)
            if not handle.state:
                arguments.entries["messages"] = args.get(0, "input")
            call = sending.send(t, self, arguments, node, streamed=plain == "stream", base=handle)
            shape = {"": CALLS[plain], "prompted": CALLS[plain], "agent": AGENT_STATE}.get(
                handle.state
            )
            _pipe_reply(t, call, arguments, node)
            call.is_draft = shape is None or handle.state == "agent"
            return sending.reply(t, call, shape or shapes.OTHER, node)
        if name.startswith("with_") and name != "with_structured_output":
            return [value]
        settings, state = sending.layered(t, node, handle.settings), handle.state
        if name in ("bind", "bind_tools"):
            settings = sending.layered(t, node, handle.settings, args.keywords)
            settings.entries.update({"tools": args.get(0)} if args.positional else {})
        elif name == "with_structured_output":
            state = "parsed"
            if args.keywords.literal("method") not in ("json_schema", "json_mode"):
                settings.entries[STRUCTURED] = t.constant(True, node)
        elif name in ("__or__", "pipe"):
            if state != "parsed":
                settings.entries[NEXT_STEP] = _functions(args.get(0))
            state = "parsed"
        elif name == "__ror__":
            state = state or "prompted"
            prompts = [v.thing.args for v in args.get(0) if isinstance(v.thing, Opaque)]
            settings.entries["messages"] = [v for given in prompts if given for v in given.get(0)]
        else:
            return t.unknown(node)
        made = sending.configure(t, self, settings, node, state, handle)
        _pipe_reply(t, made[0].expect(Handle).draft, settings, node)
        return made


class BedrockChat(LangChain):
    name = package = "langchain-aws"
    routes = {
        **body_routes(("model_kwargs",), (), betas=(("model_kwargs", "anthropic_beta"),)),
        "model": (("model",), ("model_id",)),
        "max_tokens": (("max_tokens",), ("model_kwargs", "max_tokens")),
    }
    claude_only = False

    def default_limit(self, request: Request) -> int | None:
        return 1024

    def _structured_output(self, request: Request, value: Value) -> HiddenForce | None:
        advice = "upgrade langchain-aws, or use `ChatBedrockConverse`"
        return HiddenForce(value.site, "1.8.0", advice, None)


class ConverseChat(BedrockChat):
    routes = {
        **{
            name: ((name,),)
            for name in ("max_tokens", "temperature", "top_p", "messages", "tools", "tool_choice")
        },
        **extra_routes("additional_model_request_fields"),
        "model": (("model",), ("model_id",)),
    }

    def default_limit(self, request: Request) -> int | None:
        return None

    def _structured_output(self, request: Request, value: Value) -> HiddenForce | None:
        keyword = "supports_tool_choice_values"
        if request.at((keyword,)):
            return None
        constructor = request.call.arguments.site
        change = Respelling(constructor, keyword, ("auto",))
        return HiddenForce(value.site, "1.8.0", f'pass `{keyword}=("auto",)`', change)


class OpenAiChat(LangChain):
    name = package = "langchain-openai"
    routes = OpenRouter.routes
    claude_only = counted = certain = sends_thinking = False

    def default_limit(self, request: Request) -> int | None:
        return None

    def hidden_force(self, request: Request) -> HiddenForce | None:
        return None

    def call_method(self, t: Tracer, value: Value, name: str, args: Args, node: ast.AST) -> Values:
        handle = value.expect(Handle)
        handle.state = "parsed"  # Its `content` stays a string.
        return super().call_method(t, value, name, args, node)


ANTHROPIC, BEDROCK, CONVERSE, OPENAI = LangChain(), BedrockChat(), ConverseChat(), OpenAiChat()
CLASSES = {
    "ChatAnthropic": ANTHROPIC,
    "ChatAnthropicVertex": ANTHROPIC,
    "ChatAnthropicBedrock": ANTHROPIC,
    "ChatBedrock": BEDROCK,
    "ChatBedrockConverse": CONVERSE,
    "ChatOpenAI": OPENAI,
}
AGENTS = frozenset({"create_agent", "create_react_agent", "create_deep_agent"})


class Named(LangChain):
    """`init_chat_model`, which may name any vendor."""

    claude_only = False


NAMED = Named()


class LangChainAdapter(Adapter):
    packages = (
        "langchain", "langchain_anthropic", "langchain_aws", "langchain_core", "langchain_openai",
        "langgraph",
    )  # fmt: skip
    names = frozenset(
        {*CLASSES, *ROLES, *AGENTS, "init_chat_model", "invoke", "ainvoke", "bind_tools"}
    )
    needles = (b"ChatAnthropic", b"ChatBedrock", b"init_chat_model")
    lines = r"Chat(?:Anthropic|Bedrock)\w*(?:\(| as )|init_chat_model\("

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        name, settings = callee.name, args.keywords
        if not callee.path.startswith(("langchain", "langgraph", "deepagents")):
            return None
        if name in ROLES:
            settings.entries.update(
                role=t.constant(ROLES[name], node), content=args.get(0, "content")
            )
            return [t.value(settings, node)]
        if name in CLASSES:
            return sending.configure(t, CLASSES[name], settings, node)
        if name == "init_chat_model":
            settings.entries["model"] = models = t.force(args.get(0, "model"))
            on_bedrock = any("anthropic.claude" in str(model.literal) for model in models)
            return sending.configure(t, CONVERSE if on_bedrock else NAMED, settings, node)
        return self._agent(t, args, node) if name in AGENTS else None

    def _agent(self, t: Tracer, args: Args, node: ast.AST) -> Values:
        found = []
        for model in t.force(args.get(0, "model")):
            base = model.thing if isinstance(model.thing, Handle) else None
            settings: Mapping = sending.layered(t, node, base.settings) if base else t.mapping(node)
            if not base:
                if not isinstance(model.literal, str):
                    continue
                settings.entries["model"] = [model]
            settings.entries[AGENT_FORMAT] = args.get(None, "response_format")
            found += sending.configure(
                t, base.library if base else NAMED, settings, node, "agent", base
            )
        return found


ADAPTER = LangChainAdapter()
