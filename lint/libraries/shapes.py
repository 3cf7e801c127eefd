"""The Messages API's reply and stream events, which several libraries pass on unchanged."""

from opus_migrate.lint.tracer.replies import Shape

OTHER = Shape("other")
TEXT, THINKING, SIGNATURE = Shape("text"), Shape("thinking"), Shape("signature")
TOOL_FIELDS = {name: Shape(name) for name in ("id", "name", "input")}


def typed(role: str, kind: str, type_name: str = "", /, **fields: Shape) -> Shape:
    return Shape(role, {"type": type_name or kind, **fields}, kind=kind)


_CALL_FIELDS = {**TOOL_FIELDS, "toolset_name": OTHER, "caller": OTHER}
BLOCKS = (
    typed("block", "thinking", thinking=THINKING, signature=SIGNATURE),
    typed("block", "text", text=TEXT, citations=OTHER, parsed_output=OTHER),
    typed("block", "computer", "tool_use", **_CALL_FIELDS),
    typed("block", "tool_use", **_CALL_FIELDS),
)
PICKED = Shape("block", {"type": Shape("type"), "text": TEXT, "thinking": THINKING, **TOOL_FIELDS})
CONTENT = Shape("content", items=BLOCKS, picked=PICKED)
_MESSAGE_FIELDS = {"content": CONTENT, "stop_reason": Shape("stop_reason"), "model": Shape("model")}
MESSAGE = Shape("message", {**_MESSAGE_FIELDS, "role": "assistant"})
MESSAGE = MESSAGE._replace(fields={**MESSAGE.fields, "to_param": MESSAGE})

_DELTAS = (
    typed("delta", "thinking", "thinking_delta", thinking=THINKING),
    typed("delta", "signature", "signature_delta", signature=SIGNATURE),
    typed("delta", "text", "text_delta", text=TEXT),
    typed("delta", "json", "input_json_delta", partial_json=OTHER),
)
RAW_EVENTS = (
    typed("event", "message_start", message=Shape("other", {"model": Shape("model")})),
    *(
        typed("event", "content_block_start", index=OTHER, content_block=block)
        for block in BLOCKS
        if block.kind != "computer"
    ),
    *(
        typed("event", "content_block_delta", index=Shape("index"), delta=delta)
        for delta in _DELTAS
    ),
    *(
        typed("event", "content_block_stop", index=OTHER, content_block=block)
        for block in BLOCKS
        if block.kind != "computer"
    ),
    typed("event", "message_delta", delta=OTHER, usage=OTHER),
    typed("event", "message_stop", message=MESSAGE),
)
RAW_STREAM = Shape("stream", items=RAW_EVENTS)
HELPER_STREAM = Shape(
    "stream",
    {
        "text_stream": Shape("text_stream", items=(TEXT,)),
        "get_final_message": MESSAGE,
        "current_message_snapshot": MESSAGE,
        "get_final_text": Shape("final_text"),
    },
    items=(
        *RAW_EVENTS,
        typed("event", "thinking", thinking=THINKING, snapshot=THINKING),
        typed("event", "text", text=TEXT, snapshot=TEXT),
        typed("event", "input_json", partial_json=OTHER, snapshot=OTHER),
    ),
)


def wrapper(**fields: Shape) -> Shape:
    return Shape("wrapper", fields)


def encoded(shape: Shape) -> Shape:
    """Bytes or text that become this shape when they are parsed as JSON."""
    return wrapper(json=shape._replace(plain=True))


def http_response(body: Shape, events: tuple[Shape, ...] = (), /, **more: Shape) -> Shape:
    raw, lines = encoded(body), Shape("stream", items=tuple(map(encoded, events)))
    fields = dict.fromkeys(("text", "content", "body", "data"), raw) | more
    return wrapper(json=body._replace(plain=True), iter_lines=lines, aiter_lines=lines, **fields)
