"""What one run is asked to do."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Options(NamedTuple):
    """Paths are absolute, and rules are given by name."""

    root: Path  # Everything under it may be read.
    paths: tuple[Path, ...]  # Only these are reported on and written.
    target: str = "claude-opus-5-5"
    assume_model: str | None = None
    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    per_file_ignores: tuple[tuple[str, frozenset[str]], ...] = ()  # Globs relative to `root`.
    exclude: tuple[str, ...] = ()  # Globs relative to `root`.
    force_exclude: bool = False
    min_max_tokens: int = 4096
    unsafe_fixes: bool = False
    overlay: Mapping[Path, bytes] = {}  # Read in place of the files on disk.
    workers: int | None = None  # For searching files; by default, as many as are of use.
    prefilter: bool = True  # Off, every file is parsed: slower, with the same findings.
