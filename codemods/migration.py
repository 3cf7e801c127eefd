"""The result of planning a migration. Nothing is on disk yet."""

from pathlib import Path
from typing import NamedTuple

from opus_migrate.rules.analysis import Analysis, Group
from opus_migrate.rules.rule import Finding


class FileChange(NamedTuple):
    path: Path
    before: bytes
    after: bytes
    has_model_id: bool  # Such files are written last.
    secret_rows: tuple[int, ...] = ()  # The changed rows of a file that no patch may show.


class Hold(NamedTuple):
    group: Group
    reasons: tuple[tuple[Finding, str], ...]  # Each finding, with what a person must do about it.


class Migration(NamedTuple):
    before: Analysis
    after: Analysis  # Of the changed files: its findings are what is left.
    files: tuple[FileChange, ...]
    fixed: tuple[Finding, ...]
    migrated: tuple[Group, ...]
    held: tuple[Hold, ...]
    notes: tuple[str, ...]  # What now behaves differently, and what source code cannot show.
