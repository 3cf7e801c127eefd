"""The GitHub Action: annotations from `check`, then the report and patch in the job summary."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

COMMAND = (sys.executable, "-I", "-X", "utf8", "-m", "opus_migrate")
# GitHub drops the whole summary of a step that writes more than 1 MiB.
MOST_REPORT_BYTES, MOST_SUMMARY_BYTES = 500_000, 1_000_000


def arguments() -> list[str]:
    flags = shlex.split(os.environ.get("INPUT_ARGS", ""))
    if target := os.environ.get("INPUT_TARGET"):
        flags.append(f"--target={target}")
    if fail_on := os.environ.get("INPUT_FAIL_ON"):
        flags.append("--exit-zero" if fail_on == "never" else f"--fail-on={fail_on}")
    return [*flags, "--", *shlex.split(os.environ.get("INPUT_PATHS") or ".")]


def job_summary(report: bytes, patch: bytes) -> bytes:
    if len(report) > MOST_REPORT_BYTES:
        report = report[:MOST_REPORT_BYTES].rpartition(b"\n")[0]
        report += b"\n\nThe rest is in the file that this step's `report` output names.\n"
    if not patch:
        return report
    # Longer than any run of backticks in the patch, so that no source line can close it.
    fence = b"`" * (max(map(len, re.findall(b"`+", patch)), default=0) + 3)
    block = b"%bdiff\n%b%b\n" % (fence, patch.decode("utf-8", "replace").encode(), fence)
    if len(report) + len(block) > MOST_SUMMARY_BYTES:
        block = b"It is too long to show. Run `opus-migrate fix --diff`.\n"
    return report + b"\n### The patch\n\n" + block


def append(variable: str, data: bytes) -> None:
    with open(os.environ[variable], "ab") as file:
        file.write(data)


def main() -> int:
    try:
        given = arguments()
    except ValueError as error:
        print(f"::error::opus-migrate cannot split `paths` or `args`: {error}")
        return 2
    status = subprocess.run([*COMMAND, "check", "--output-format=github", *given]).returncode
    if status not in (0, 1):
        return status
    folder = Path(tempfile.mkdtemp(prefix="opus-migrate-", dir=os.environ["RUNNER_TEMP"]))
    report, patch = folder / "report.md", folder / "migration.patch"
    # Captured: a patch quotes source lines exactly, and the runner obeys commands in its log.
    fix = subprocess.run(
        [*COMMAND, "fix", "--diff", f"--report={report}", *given], capture_output=True
    )
    if fix.returncode not in (0, 1):
        sys.stderr.buffer.write(fix.stderr)
        return fix.returncode
    patch.write_bytes(fix.stdout)
    append("GITHUB_STEP_SUMMARY", job_summary(report.read_bytes(), fix.stdout))
    append("GITHUB_OUTPUT", f"report={report}\npatch={patch}\n".encode())
    return status


if __name__ == "__main__":
    sys.exit(main())
