"""One case in a scratch repository: runs its program, opus-migrate and ruff there."""

import difflib
import json
import subprocess
import sysconfig
from collections.abc import Callable
from pathlib import Path

from ruff import find_ruff_bin

from .case import Case
from .fork_server import execute
from .program import Job, Outcome

PRODUCT = Path(sysconfig.get_path("scripts")) / "opus-migrate"
FINDING_KEYS = {
    "code", "name", "severity", "message", "filename", "location", "end_location", "cell", "fix",
    "related",
}  # fmt: skip


class Failed(Exception):
    pass


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failed(complaint)


class Trial:
    def __init__(self, case: Case, folder: Path) -> None:
        self.case, self.folder = case, folder
        self.evidence: list[str] = []  # What the product said and did, for a failure's message.
        subprocess.run(["git", "init", "--quiet", "--template=", folder], check=True)
        self.write(case.files)

    def write(self, files: dict[str, bytes]) -> None:
        for name, data in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)

    def files(self) -> dict[str, bytes]:
        paths = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return {p.as_posix(): (self.folder / p).read_bytes() for p in paths if p.parts[0] != ".git"}

    def run(self, refuse: bool = False, script: list[str] | None = None) -> Outcome:
        job = Job(
            folder=str(self.folder),
            script=script or self.case.words("script"),
            answer="\n".join(self.case.lines("answer")),
            stdin="".join(f"{line}\n" for line in self.case.lines("input")),
            refuse=refuse,
        )
        return execute(job, self.case.files.values())

    def run_edited(self, edit: Callable[[bytes], bytes], refuse: bool = False) -> Outcome:
        files = self.files()
        self.write({name: edit(data) for name, data in files.items()})
        outcome = self.run(refuse)
        self.write(files)
        return outcome

    def tool(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command, name = [PRODUCT, *arguments], arguments[0]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=120)
        stderr = _text(done.stderr)
        expect(done.returncode in (0, 1), f"{name} exited {done.returncode}\n{stderr}")
        expect("Traceback" not in stderr, f"{name} printed a traceback\n{stderr}")
        for secret in self.case.lines("secret"):
            expect(secret.encode() not in done.stdout + done.stderr, f"{name} printed a secret")
        return done

    def check(self) -> tuple[set[str], set[str]]:
        """The names of the errors and warnings that `check` reports, then of all it reports."""
        done = self.tool("check", "--output-format", "json", ".")
        try:
            findings = json.loads(done.stdout)
        except json.JSONDecodeError:
            raise Failed(f"check printed no JSON\n{_text(done.stdout + done.stderr)}") from None
        expect(all(set(f) >= FINDING_KEYS for f in findings), "a finding lacks a documented key")
        self._record("check", "".join(map(_describe, findings)))
        found = {finding["name"] for finding in findings if finding["severity"] != "note"}
        expect(done.returncode == bool(found), f"check exited {done.returncode} with {found}")
        return found, {finding["name"] for finding in findings}

    def fix(self, paths: list[str]) -> int:
        before = self.files()
        done = self.tool("fix", *paths)
        self._record("fix", _text(done.stdout + done.stderr) + _diff(before, self.files()))
        return done.returncode

    def tidy(self) -> tuple[bool, bool]:
        return self._ruff("format", "--check"), self._ruff("check", "--select", "E4,E7,E9,F")

    def _ruff(self, *arguments: str) -> bool:
        command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "."]
        return subprocess.run(command, cwd=self.folder, capture_output=True).returncode == 0

    def _record(self, command: str, output: str) -> None:
        self.evidence.append(f"$ opus-migrate {command}\n{output}")


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _describe(finding: dict) -> str:
    place = f"{Path(finding['filename']).name}:{finding['location']['row']}"
    return f"{place}: {finding['severity']} {finding['name']}: {finding['message']}\n"


def _diff(before: dict[str, bytes], after: dict[str, bytes]) -> str:
    lines = []
    for name in sorted(before.keys() | after.keys()):
        old, new = (_text(files.get(name, b"")).splitlines() for files in (before, after))
        lines += difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm="")
    return "\n".join(lines or ["(no file changed)"]) + "\n"
