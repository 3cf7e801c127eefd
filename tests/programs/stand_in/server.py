"""Serves the scripted model on loopback, under each platform's paths."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from . import chat, converse, streaming
from .contract import Json, Rejected, Request, enforce
from .model import ScriptedModel

EVENT_STREAM = "text/event-stream"
AWS_EVENT_STREAM = "application/vnd.amazon.eventstream"


class StandIn(ThreadingHTTPServer):
    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []  # Each body, with its beta headers under "betas".
        self.rejections: list[str] = []
        self.batch: list[Json] = []
        self.threads: dict[str, Json] = {}  # By a reply's ID, the conversation up to that reply.
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Request, count_only: bool = False) -> Json:
        body = request.body
        thread = body.pop("thread", None)
        if thread and thread["type"] == "continue":
            held = self.threads[thread["previous_message_id"]]
            body |= held | {"messages": held["messages"] + body["messages"]}
        self.requests.append({**body, "betas": sorted(request.betas)})
        try:
            if count_only:
                enforce(request)
                return {"input_tokens": 10}
            reply = self.model.reply(request)
        except Rejected as error:
            self.rejections.append(str(error))
            detail = {"type": "invalid_request_error", "message": str(error)}
            return {"type": "error", "error": detail, "message": str(error)}
        if thread:
            turns = [*body["messages"], {"role": "assistant", "content": reply["content"]}]
            fixed = {field: body[field] for field in ("system", "tools") if field in body}
            self.threads[reply["id"]] = {**fixed, "messages": turns}
        return reply


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        path = unquote(urlsplit(self.path).path)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if path.endswith("/batches"):
            self.server.batch = [self._batch_item(item) for item in body["requests"]]
            self.do_GET()
            return
        operation, platform = path.rpartition("/")[2], "api"
        if operation.startswith("converse"):
            body = converse.from_converse(body)
        elif operation == "completions":
            platform = "openrouter" if path.startswith("/api/") else "api"
            body = chat.from_chat(body, platform == "openrouter")
        if match := re.search(r"^/model/(.+)/[\w-]+$", path):
            body["model"], platform = match[1], "bedrock"
        elif match := re.search(r"/models/(.+):(raw|streamRaw)Predict$", path):
            body["model"], platform = match[1], "vertex"
        elif path.startswith("/mantle/"):
            platform = "bedrock"
        reply = self.server.answer(self._request(body, platform), operation == "count_tokens")
        if "error" in reply:
            self._send(json.dumps(reply), status=400)
        else:
            self._send(*_spell(reply, operation, body.get("stream", False)))

    def do_GET(self) -> None:
        if "/results" in self.path:
            self._send("\n".join(map(json.dumps, self.server.batch)), "application/x-jsonl")
            return
        results = f"{self.server.url}/v1/messages/batches/b1/results"
        self._send(json.dumps({"id": "b1", "processing_status": "ended", "results_url": results}))

    def _request(self, body: Json, platform: str = "api") -> Request:
        header = self.headers.get("anthropic-beta", "").replace(",", " ").split()
        version = self.headers.get("anthropic-version", "2023-06-01")
        return Request(body, {*header, *body.get("anthropic_beta", [])}, platform, version)

    def _batch_item(self, item: Json) -> Json:
        reply = self.server.answer(self._request(item["params"]))
        kind, key = ("errored", "error") if "error" in reply else ("succeeded", "message")
        return {"custom_id": item["custom_id"], "result": {"type": kind, key: reply}}

    def _send(
        self, content: str | bytes, kind: str = "application/json", status: int = 200
    ) -> None:
        data = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _spell(reply: Json, operation: str, stream: bool) -> tuple[str | bytes, str]:
    """The response's body and content type."""
    match operation:
        case "converse":
            reply = converse.to_converse(reply)
        case "converse-stream":
            frames = (streaming.aws_frame(*event) for event in converse.converse_events(reply))
            return b"".join(frames), AWS_EVENT_STREAM
        case "invoke-with-response-stream":
            chunks = (base64.b64encode(json.dumps(e).encode()) for e in streaming.events(reply))
            frames = (streaming.aws_frame("chunk", {"bytes": chunk.decode()}) for chunk in chunks)
            return b"".join(frames), AWS_EVENT_STREAM
        case "completions" if stream:
            return streaming.server_sent(chat.chat_chunks(reply)) + "data: [DONE]\n\n", EVENT_STREAM
        case "completions":
            reply = chat.to_chat(reply)
        case _ if stream:
            return streaming.server_sent(streaming.events(reply)), EVENT_STREAM
    return json.dumps(reply), "application/json"
