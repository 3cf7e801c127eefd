"""Finds, reads and validates `opus-migrate.toml` and `[tool.opus-migrate]`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from opus_migrate.errors import CommandError, unknown
from opus_migrate.lint.models import TARGETS
from opus_migrate.reports import FORMATS

FILE_NAMES = ("opus-migrate.toml", "pyproject.toml")  # In one folder, the first wins.

# The first of each is the default.
CHOICES = {
    "target": TARGETS,
    "output-format": tuple(FORMATS),
    "fail-on": ("warning", "error", "note"),
}

Config = dict[str, Any]


def _is_string_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_Kind = tuple[str, Callable[[Any], bool]]
_STRING: _Kind = ("a string", lambda value: isinstance(value, str))
_BOOLEAN: _Kind = ("true or false", lambda value: isinstance(value, bool))
_STRINGS: _Kind = ("a list of strings", _is_string_list)
KEYS: dict[str, _Kind] = {
    "target": _STRING,
    "assume-model": _STRING,
    "select": _STRINGS,
    "ignore": _STRINGS,
    "exclude": _STRINGS,
    "force-exclude": _BOOLEAN,
    "per-file-ignores": (
        'a table of globs and lists of rules, such as { "tests/*" = ["OPM001"] }',
        lambda value: isinstance(value, dict) and all(map(_is_string_list, value.values())),
    ),
    "min-max-tokens": ("a whole number from 0", lambda value: type(value) is int and value >= 0),
    "unsafe-fixes": _BOOLEAN,
    "fail-on": _STRING,
    "output-format": _STRING,
    "show-notes": _BOOLEAN,
}


def validate(config: Config) -> None:
    for key, value in config.items():
        if key not in KEYS:
            raise CommandError(unknown("key", key, KEYS))
        expected, accepts = KEYS[key]
        if not accepts(value):
            raise CommandError(f"`{key}` must be {expected}, not {value!r}")
        if key in CHOICES and value not in CHOICES[key]:
            raise CommandError(unknown(key, value, CHOICES[key]))


def discover(folder: Path) -> tuple[Path, Config] | None:
    """The nearest config at or above a folder, within its git work tree."""
    for candidate in (folder, *folder.parents):
        for path in (candidate / name for name in FILE_NAMES):
            if path.is_file() and (config := read(path)) is not None:
                return path, config
        if (candidate / ".git").exists():
            break
    return None


def read(path: Path) -> Config | None:
    """A file's settings, or None for a `pyproject.toml` that has no table of ours."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CommandError(f"cannot read {path}: {error.strerror}") from error
    is_shared = path.name == "pyproject.toml"
    if is_shared and b"opus-migrate" not in data:
        return None  # Most projects end here, without the cost of importing tomllib.
    try:
        document = parse(data.decode("utf-8-sig"), str(path))
    except UnicodeDecodeError as error:
        raise CommandError(f"{path} is not UTF-8: {error}") from error
    if not is_shared:
        return document
    tools = document.get("tool")
    table = tools.get("opus-migrate") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise CommandError(f"{path}: `tool.opus-migrate` must be a table")
    return table


def parse(text: str, origin: str) -> Config:
    import tomllib

    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CommandError(f"{origin}: invalid TOML: {error}") from error
