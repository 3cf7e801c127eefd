"""Runs one case's program against the stand-in, in a process that can reach only loopback."""

import contextlib
import io
import json
import os
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .stand_in.model import ScriptedModel
from .stand_in.server import StandIn

URL_VARIABLES = (
    "ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_BEDROCK_BASE_URL",
    "ANTHROPIC_VERTEX_BASE_URL", "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_AWS_BASE_URL",
    "AWS_ENDPOINT_URL",
)  # fmt: skip
# Without keys the cloud SDKs ask a metadata address, and LiteLLM downloads its model table.
ENVIRONMENT = {
    "ANTHROPIC_API_KEY": "dummy",
    "ANTHROPIC_AWS_API_KEY": "dummy",
    "ANTHROPIC_FOUNDRY_API_KEY": "dummy",
    "OPENROUTER_API_KEY": "dummy",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "no_proxy": "*",  # Else macOS looks up its proxy settings, which is unsafe after a fork.
}


@dataclass
class Job:
    folder: str
    script: list[str]
    answer: str
    stdin: str
    refuse: bool


@dataclass
class Outcome:
    stdout: str
    stderr: str
    error: str
    requests: list[dict[str, Any]]
    rejections: list[str]


def isolate() -> None:
    """Cut this process off from the user's keys and the network. It cannot be undone."""
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    sys.addaudithook(_loopback_only)


def run(job: Job) -> Outcome:
    """Run the program in this process, which must be isolated and is of no use afterwards."""
    server = StandIn(ScriptedModel(job.script, job.refuse, job.answer))
    os.environ.update(dict.fromkeys(URL_VARIABLES, server.url), HOME=job.folder)
    os.environ["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"] = f"{server.url}/mantle"
    os.environ["OPENROUTER_BASE_URL"] = f"{server.url}/api/v1"
    if "claude_agent_sdk" in sys.modules:
        from .stand_in.claude_code import replace_cli

        replace_cli(server)
    os.chdir(job.folder)
    sys.path[:0] = [job.folder, os.path.join(job.folder, "src")]
    sys.dont_write_bytecode = True
    sys.stdin = io.StringIO(job.stdin)
    stdout, stderr, error = io.StringIO(), io.StringIO(), ""
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            _run_entry_point()
        except BaseException as failure:
            if not (isinstance(failure, SystemExit) and not failure.code):
                error = f"{type(failure).__name__}: {failure}"
    return Outcome(stdout.getvalue(), stderr.getvalue(), error, server.requests, server.rejections)


def _run_entry_point() -> None:
    sys.argv = ["main.py"]
    if not Path("main.ipynb").exists():
        runpy.run_path("main.py", run_name="__main__")
        return
    scope = {"__name__": "__main__"}
    for cell in json.loads(Path("main.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            lines = "".join(cell["source"]).splitlines()
            exec("\n".join(line for line in lines if not line.startswith(("%", "!"))), scope)


def _loopback_only(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host != "127.0.0.1":
            raise PermissionError(f"a case may reach only the stand-in, not {host}")
    elif event == "subprocess.Popen":  # Another process would not be under this hook.
        raise PermissionError(f"a case may start no process, not even {arguments[0]}")
