"""OpenAI's spelling of a request and its reply, as Claude's endpoint and OpenRouter take it.

Claude's endpoint ignores `reasoning_effort`, `response_format` and `strict`, so a rewrite that
relies on them has no effect here either.
"""

import json
from collections.abc import Iterator

from .contract import SAMPLING, Json, blocks

FINISH_REASONS = {"tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}


def from_chat(body: Json, openrouter: bool) -> Json:
    request = {key: body[key] for key in ("model", "stream", "thinking", *SAMPLING) if key in body}
    request["max_tokens"] = body.get("max_completion_tokens") or body.get("max_tokens") or 128_000
    request["system"], request["messages"] = [], []
    for message in body["messages"]:
        if message["role"] in ("system", "developer"):
            request["system"] += blocks(message["content"])
        else:
            request["messages"].append(_from_message(message))
    request["tools"] = [
        {"name": function["name"], "input_schema": function["parameters"]}
        for function in (tool["function"] for tool in body.get("tools", []))
    ]
    if isinstance(choice := body.get("tool_choice"), dict):
        request["tool_choice"] = {"type": "tool", "name": choice["function"]["name"]}
    elif choice:
        request["tool_choice"] = {"type": "any" if choice == "required" else choice}
    return request | _from_openrouter(body) if openrouter else request


def to_chat(message: Json) -> Json:
    turn = {"role": "assistant", "content": _text(message), "tool_calls": _calls(message) or None}
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 30}
    return _envelope(message, {"message": turn, "finish_reason": _finish(message)}) | {
        "usage": usage
    }


def chat_chunks(message: Json) -> Iterator[Json]:
    deltas = [{"role": "assistant"}, {"content": _text(message)}]
    deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(_calls(message))]
    choices = [{"delta": delta} for delta in deltas]
    for choice in [*choices, {"delta": {}, "finish_reason": _finish(message)}]:
        yield _envelope(message, choice) | {"object": "chat.completion.chunk"}


def _from_message(message: Json) -> Json:
    if message["role"] == "tool":
        result = {"tool_use_id": message["tool_call_id"], "content": message["content"]}
        return {"role": "user", "content": [{"type": "tool_result", **result}]}
    calls = [
        {"type": "tool_use", "id": call["id"], "input": json.loads(call["function"]["arguments"])}
        for call in message.get("tool_calls") or []
    ]
    return {"role": message["role"], "content": [*blocks(message.get("content")), *calls]}


def _from_openrouter(body: Json) -> Json:
    reasoning = body.get("reasoning") or {"effort": body.get("reasoning_effort")}
    fields: Json = {"output_config": {}}
    if reasoning.get("enabled") is False or reasoning.get("effort") == "none":
        fields["thinking"] = {"type": "disabled"}
    elif reasoning.get("effort"):
        fields["output_config"]["effort"] = reasoning["effort"]
    if shape := body.get("response_format", {}).get("json_schema"):
        fields["output_config"]["format"] = {"type": "json_schema", "schema": shape["schema"]}
    return fields


def _text(message: Json) -> str:
    return "".join(block.get("text", "") for block in message["content"])


def _calls(message: Json) -> list[Json]:
    return [
        {
            "id": block["id"],
            "type": "function",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"])},
        }
        for block in message["content"]
        if block["type"] == "tool_use"
    ]


def _finish(message: Json) -> str:
    return FINISH_REASONS.get(message["stop_reason"], "stop")


def _envelope(message: Json, choice: Json) -> Json:
    about = {"id": message["id"], "object": "chat.completion", "created": 0}
    return {**about, "model": message["model"], "choices": [{"index": 0, **choice}]}
