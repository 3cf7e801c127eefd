"""Runs the real command with too little memory and CPU time for any runaway work."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

resource = pytest.importorskip("resource")

MEMORY_BYTES = 1024**3
CPU_SECONDS = 30
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2


class Outcome(NamedTuple):
    status: int
    findings: list[tuple[str, str, str]]  # A file's name, a rule and a message; no notes.
    err: str

    def rules_in(self, name: str) -> set[str]:
        return {rule for file, rule, _ in self.findings if file == name}

    def said_of(self, name: str) -> str:
        return "\n".join(message for file, _, message in self.findings if file == name)


def _confine() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        # CI often runs as root, which reads a file whatever its mode unless it gives these up.
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH) if os.getuid() == 0 else ():
            ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


def _python(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, *arguments]
    # Each of ruff's threads reserves address space, so the cap would depend on the core count.
    environment = os.environ | {"RAYON_NUM_THREADS": "1"}
    return subprocess.run(
        command,
        cwd=root,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        preexec_fn=_confine,
    )


def can_read(path: Path) -> bool:
    probe = "import os, sys; os.open(sys.argv[1], os.O_RDONLY)"
    return _python(Path.cwd(), "-c", probe, str(path)).returncode == 0


def run(root: Path, *arguments: str) -> Outcome:
    done = _python(root, "-m", "opus_migrate", *arguments, "--output-format", "json")
    assert done.returncode >= 0, f"killed by signal {-done.returncode}: a crash, or over the cap"
    assert "Traceback" not in done.stderr, done.stderr[-2000:]
    findings = [
        (Path(finding["filename"]).name, finding["name"], finding["message"])
        for finding in json.loads(done.stdout or "[]")
        if finding["severity"] != "note"
    ]
    return Outcome(done.returncode, findings, done.stderr)
