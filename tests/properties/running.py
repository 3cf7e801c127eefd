"""Runs `check` and `fix` in this process, on files given as bytes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import settings

from opus_migrate.codemods.planner import plan
from opus_migrate.lint.options import Options
from opus_migrate.rules.engine import analyse

Files = dict[str, bytes]


def examples(count: int) -> settings:
    """The same programs on every run, so that a failure is never luck."""
    return settings(max_examples=count, derandomize=True, database=None, report_multiple_bugs=False)


@contextmanager
def _project(files: Files) -> Iterator[Options]:
    with TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, data in files.items():
            (root / name).write_bytes(data)
        limit = sys.getrecursionlimit()
        try:
            yield Options(root, (root,))
        finally:
            sys.setrecursionlimit(limit)  # The tracer raises it, which Hypothesis warns about.


def rules_broken(files: Files, notes: bool = False) -> list[str]:
    with _project(files) as options:
        findings = analyse(options).findings
    return sorted(f.rule.name for f in findings if notes or f.severity != "note")


def fixed(files: Files) -> Files:
    with _project(files) as options:
        return files | {change.path.name: change.after for change in plan(options).files}
