"""Has ruff look over changed files. It sees only copies, in a temporary folder."""

import difflib
import json
import os
import re
import subprocess
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

from opus_migrate.lint.files.notebook import NotebookSource
from opus_migrate.lint.files.read import read_source
from opus_migrate.lint.files.source import Edit, Unreadable

Changes = Mapping[Path, tuple[bytes, bytes]]  # Before and after.

_PYTHON_SUFFIXES = (".py", ".pyi", ".pyw", ".ipynb")
_CONFIG_NAMES = (".ruff.toml", "ruff.toml", "pyproject.toml")
_REQUIRED_VERSION = re.compile(rb"^[ \t]*required-version[ \t]*=.*", re.MULTILINE)


def keep_formatted(changes: Changes) -> dict[Path, bytes]:
    """The new bytes, formatted, of each file whose old ones `ruff format --check` accepted."""
    results = {}
    configs_of = cache(_configs_above)
    # One run a configuration, so that one which ruff rejects costs only its own files.
    groups: dict[tuple[Path, ...], list[Path]] = {}
    for path in changes:
        if path.suffix in _PYTHON_SUFFIXES:
            groups.setdefault(configs_of(path.parent), []).append(path)
    for configs, paths in groups.items():
        old = _format({path: changes[path][0] for path in paths}, configs)
        accepted = {path: changes[path][1] for path in paths if old[path] == changes[path][0]}
        for path, formatted in _format(accepted, configs).items():
            if path.suffix == ".ipynb" and formatted != accepted[path]:
                formatted = _with_code_of(path, accepted[path], formatted)
            results[path] = formatted
    return results


def format_snippets(programs: list[str], line_length: int) -> list[str]:
    """Each program laid out as ruff would, with its quotes as they are."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.py") for index in range(len(programs))]
        for path, program in zip(paths, programs, strict=True):
            path.write_bytes(program.encode())
        settings = (f"--line-length={line_length}", "--config=format.quote-style='preserve'")
        if paths:
            _ruff(folder, "format", "--isolated", *settings)
        return [path.read_text("utf-8") for path in paths]


def new_undefined_names(changes: Changes) -> dict[Path, list[str]]:
    """For each file that has any: the names, or a text that starts with "syntax error"."""
    paths = [path for path in changes if path.suffix in _PYTHON_SUFFIXES]
    if not paths:
        return {}
    faults: dict[str, set[str]] = {}
    with TemporaryDirectory() as folder:
        for index, path in enumerate(paths):
            for side, data in zip(("before", "after"), changes[path], strict=True):
                name = f"{side}{index}.py"
                code, faults[name] = _as_module(path, data)
                Path(folder, name).write_bytes(code.encode())
        options = ("--isolated", "--select=F821", "--ignore-noqa", "--output-format=json")
        run = _ruff(folder, "check", "--exit-zero", *options)
    if run.returncode:  # Ruff overflows its stack on some code that Python accepts.
        each = (new_undefined_names({path: changes[path]}) for path in paths if len(paths) > 1)
        return {path: names for found in each for path, names in found.items()}
    for finding in json.loads(run.stdout):
        message = finding["message"]
        fault = message.split("`")[1] if finding["code"] == "F821" else f"syntax error: {message}"
        faults[os.path.basename(finding["filename"])].add(fault)
    new = (faults[f"after{index}.py"] - faults[f"before{index}.py"] for index in range(len(paths)))
    return {path: sorted(names) for path, names in zip(paths, new, strict=True) if names}


def _as_module(path: Path, data: bytes) -> tuple[str, set[str]]:
    """A file's code and what keeps it from being parsed. Ruff itself reads only UTF-8."""
    try:
        source = read_source(path, data)
    except Unreadable as error:
        return "", {"syntax error: " + str(error).removeprefix("syntax error: ")}
    broken = source.broken_cells if isinstance(source, NotebookSource) else []
    return source.text, {f"syntax error in cell {span.location.cell}" for span, _ in broken}


def _ruff(folder: str | Path, command: str, *options: str) -> subprocess.CompletedProcess[bytes]:
    arguments = [find_ruff_bin(), command, "--no-cache", "--no-respect-gitignore", *options, "."]
    # RUFF_OUTPUT_FILE, for one, would send the answer into the user's tree.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("RUFF_")}
    return subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, check=False)


def _configs_above(folder: Path) -> tuple[Path, ...]:
    """Every file that ruff could take settings from, for a file in this folder."""
    candidates = (above / name for above in (folder, *folder.parents) for name in _CONFIG_NAMES)
    configs = [path for path in candidates if os.access(path, os.R_OK) and path.is_file()]
    for config in configs:  # The list grows as `extend` is followed.
        if (base := _extended_by(config)) and base not in configs:
            configs.append(base)
    return tuple(configs)


def _extended_by(config: Path) -> Path | None:
    try:
        settings = tomllib.loads(config.read_text("utf-8-sig"))
        settings = settings["tool"]["ruff"] if config.name == "pyproject.toml" else settings
        base = Path(os.path.normpath(config.parent / settings["extend"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return base if os.access(base, os.R_OK) and base.is_file() else None


def _format(files: dict[Path, bytes], configs: tuple[Path, ...]) -> dict[Path, bytes]:
    """Format copies, laid out with the configuration as on disk so that its globs still match.

    What ruff excludes, or cannot read, comes back as it was.
    """
    if not files:
        return {}
    # A project that insists on another release of ruff is still formatted by this one.
    settings = {config: _REQUIRED_VERSION.sub(b"", config.read_bytes()) for config in configs}
    with TemporaryDirectory() as folder:

        def mirrored(path: Path) -> Path:
            return Path(folder, *path.parts[1:])

        for path, data in (settings | files).items():
            mirrored(path).parent.mkdir(parents=True, exist_ok=True)
            mirrored(path).write_bytes(data)
        top = Path(os.path.commonpath([path.parent for path in files]))
        _ruff(mirrored(top), "format", "--force-exclude")
        return {path: mirrored(path).read_bytes() for path in files}


def _with_code_of(path: Path, notebook: bytes, formatted: bytes) -> bytes:
    """Take only the changed lines of code: ruff writes all of a notebook's JSON anew."""
    try:
        old, new = NotebookSource(path, notebook), NotebookSource(path, formatted)
        new_code = {cell.number: new.text[cell.start : cell.end] for cell in new.cells}
        edits = [
            edit
            for number, start, end in old.cells
            for edit in _line_edits(old.text[start:end], new_code.get(number, ""), start)
        ]
        return old.rewrite(edits)
    except Unreadable:
        return notebook


def _line_edits(old: str, new: str, start: int) -> Iterator[Edit]:
    old_lines, new_lines = ([f"{line}\n" for line in code.split("\n")] for code in (old, new))
    starts = [*accumulate(map(len, old_lines), initial=start)]
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if tag != "equal":
            yield Edit(starts[a], starts[b], "".join(new_lines[c:d]))
