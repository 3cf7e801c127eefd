"""Serves the scripted model on loopback, under the Claude API, Bedrock and Google Cloud paths."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from . import wire
from .contract import Json, Rejected, Request, enforce
from .model import ScriptedModel


class StandIn(ThreadingHTTPServer):
    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []  # Each body, with its beta headers under "betas".
        self.rejections: list[str] = []
        self.batch: list[Json] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Request, count_only: bool = False) -> Json:
        self.requests.append({**request.body, "betas": sorted(request.betas)})
        try:
            if count_only:
                enforce(request)
                return {"input_tokens": 10}
            return self.model.reply(request)
        except Rejected as error:
            self.rejections.append(str(error))
            detail = {"type": "invalid_request_error", "message": str(error)}
            return {"type": "error", "error": detail, "message": str(error)}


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
        converse, platform = path.endswith("/converse"), "api"
        if converse:
            body = wire.from_converse(body)
        if match := re.search(r"^/model/(.+)/(invoke|converse)$", path):
            body["model"], platform = match[1], "bedrock"
        elif match := re.search(r"/models/(.+):(raw|streamRaw)Predict$", path):
            body["model"], platform = match[1], "vertex"
        reply = self.server.answer(self._request(body, platform), path.endswith("/count_tokens"))
        if "error" in reply:
            self._send(json.dumps(reply), status=400)
        elif body.get("stream"):
            frames = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in wire.events(reply))
            self._send("".join(frames), "text/event-stream")
        else:
            self._send(json.dumps(wire.to_converse(reply) if converse else reply))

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

    def _send(self, text: str, kind: str = "application/json", status: int = 200) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
