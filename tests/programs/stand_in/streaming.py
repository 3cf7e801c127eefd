"""A reply as stream events, and the two framings that carry them."""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator

from .contract import Json


def events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "thinking":
            start = {**block, "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        elif block["type"] == "text":
            start = {**block, "text": ""}
            halves = block["text"][:5], block["text"][5:]
            deltas = [{"type": "text_delta", "text": half} for half in halves]
        else:
            start = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}


def server_sent(events: Iterable[Json]) -> str:
    frames = []
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        frames.append(f"{name}data: {json.dumps(event)}\n\n")
    return "".join(frames)


def aws_frame(kind: str, event: Json) -> bytes:
    """One message of `application/vnd.amazon.eventstream`."""
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    string_type = 7
    headers = b"".join(
        bytes([len(name)])
        + name.encode()
        + struct.pack(">BH", string_type, len(value))
        + value.encode()
        for name, value in fields.items()
    )
    payload = json.dumps(event).encode()
    prelude = _with_checksum(struct.pack(">II", 16 + len(headers) + len(payload), len(headers)))
    return _with_checksum(prelude + headers + payload)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
