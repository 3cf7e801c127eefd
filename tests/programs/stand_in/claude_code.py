"""Takes the place of the Claude Code process that the Agent SDK starts.

The real one makes traffic of its own. This one reads the flags that the real SDK builds and sends
what Claude Code's documentation says of them: a setting that the model lacks is dropped silently.
"""

import asyncio
import json
from collections.abc import AsyncIterator

from claude_agent_sdk import ClaudeAgentOptions, Transport
from claude_agent_sdk._internal import client
from claude_agent_sdk._internal.transport import subprocess_cli
from claude_agent_sdk._internal.transport.subprocess_cli import SubprocessCLITransport

from .contract import Json, Request
from .server import StandIn


def replace_cli(server: StandIn) -> None:
    def start(prompt: object, options: ClaudeAgentOptions) -> Transport:
        return _ClaudeCode(server, options)

    client.SubprocessCLITransport = subprocess_cli.SubprocessCLITransport = start


class _ClaudeCode(Transport):
    def __init__(self, server: StandIn, options: ClaudeAgentOptions) -> None:
        real = SubprocessCLITransport("", options)
        real._cli_path = "claude"
        self.flags = dict(flag.partition("=")[::2] for flag in real._build_command())
        self.server = server
        self.output: asyncio.Queue[Json | None] = asyncio.Queue()

    async def connect(self) -> None:
        pass

    def is_ready(self) -> bool:
        return True

    async def write(self, data: str) -> None:
        line = json.loads(data)
        if line["type"] == "control_request":
            response = {"subtype": "success", "request_id": line["request_id"], "response": {}}
            self.output.put_nowait({"type": "control_response", "response": response})
            return
        reply = self.server.answer(self._request(line["message"]))
        content = reply.get("content", [])
        if content:
            self.output.put_nowait({"type": "assistant", "message": reply})
        result = {
            "type": "result",
            "subtype": "success",
            "is_error": not content,
            "session_id": "s",
        }
        result |= {"duration_ms": 1, "duration_api_ms": 1, "num_turns": 1}
        self.output.put_nowait(result | {"result": "".join(b.get("text", "") for b in content)})

    async def read_messages(self) -> AsyncIterator[Json]:
        while line := await self.output.get():
            yield line

    async def end_input(self) -> None:
        self.output.put_nowait(None)

    async def close(self) -> None:
        await self.end_input()

    def _request(self, turn: Json) -> Request:
        body = {"model": self.flags["--model"], "max_tokens": 64_000, "messages": [turn]}
        request = Request(body, set())
        off = self.flags.get("--thinking") == "disabled"
        off |= self.flags.get("--max-thinking-tokens") == "0"
        if off and "disabled" in request.model.thinking:
            body["thinking"] = {"type": "disabled"}
        if effort := self.flags.get("--effort"):
            body["output_config"] = {"effort": effort}
        return request
