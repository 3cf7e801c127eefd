"""Imports slow libraries once, then forks a clean process for each run of a program.

Forking pytest itself would hand the program pytest's threads, log handlers and modules.
"""

import atexit
import importlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path

from . import program
from .program import Job, Outcome

# For each package that a program may import, the modules worth loading before the fork.
_SDK = ("anthropic.resources.beta", "anthropic.resources.messages", "httpcore2")
SLOW_IMPORTS = {
    "anthropic": _SDK,
    "boto3": ("boto3",),
    "claude_agent_sdk": ("claude_agent_sdk",),
    "instructor": (*_SDK, "instructor", "openai"),
    "langchain": (*_SDK, "langchain_anthropic.chat_models", "langchain.agents"),
    "langchain_anthropic": (*_SDK, "langchain_anthropic.chat_models"),
    "langchain_aws": ("langchain_aws.chat_models",),
    "litellm": ("litellm", "litellm.main", "litellm.router"),
    "llama_index": (*_SDK, "llama_index.llms.anthropic"),
    "openai": ("openai.resources.chat", "httpcore2"),
    "pydantic_ai": (*_SDK, "pydantic_ai.agent", "pydantic_ai.models.anthropic"),
}
HUNG_AFTER_SECONDS = 90


def execute(job: Job, sources: Iterable[bytes]) -> Outcome:
    imported = set(re.findall(rb"(?:import|from) (\w+)", b"\n".join(sources)))
    slow = (modules for name, modules in SLOW_IMPORTS.items() if name.encode() in imported)
    server = _server(frozenset(module for modules in slow for module in modules))
    print(json.dumps(asdict(job)), file=server.stdin, flush=True)
    report = server.stdout.readline()
    assert report, "the fork server died: is this case's dependency group installed?"
    return Outcome(**json.loads(report))


@cache
def _server(modules: frozenset[str]) -> subprocess.Popen[str]:
    """One server for each set of libraries, so that no case sees another's import side effects."""
    root = Path(__file__).parents[__name__.count(".")]
    command = [sys.executable, "-m", __name__, *sorted(modules)]
    pipe = subprocess.PIPE
    server = subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True)
    atexit.register(server.communicate)  # It ends when its input does.
    return server


def _serve(modules: list[str]) -> None:
    # Keep the pipes to ourselves: a library may read or print on the standard descriptors.
    jobs, reports = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    program.isolate()
    for module in modules:
        importlib.import_module(module)
    for line in jobs:
        print(_in_child(Job(**json.loads(line))), file=reports, flush=True)


def _in_child(job: Job) -> str:
    with tempfile.TemporaryFile("w+") as report:
        if (child := os.fork()) == 0:
            try:
                signal.alarm(HUNG_AFTER_SECONDS)
                json.dump(asdict(program.run(job)), report)
                report.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        report.seek(0)
        return report.read() or json.dumps(asdict(Outcome("", "", "hung or crashed", [], [])))


if __name__ == "__main__":
    _serve(sys.argv[1:])
