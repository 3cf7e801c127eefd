"""Picks the reader for a file by its name."""

from importlib import import_module
from pathlib import Path

from opus_migrate.lint.files.source import Source

# Named rather than imported, so that a run pays only for the formats that it meets.
_READERS = {
    ".py": ("python", "PythonSource"),
    ".pyi": ("python", "PythonSource"),
    ".pyw": ("python", "PythonSource"),
    ".ipynb": ("notebook", "NotebookSource"),
    ".json": ("json_file", "JsonSource"),
    ".toml": ("toml_file", "TomlSource"),
    ".yaml": ("yaml_file", "YamlSource"),
    ".yml": ("yaml_file", "YamlSource"),
    ".md": ("markdown", "MarkdownSource"),
}


def is_env_file(name: str) -> bool:
    return name.lower().endswith(".env") or name.lower().startswith(".env.")


def read_source(path: Path, data: bytes) -> Source:
    """Parse a file, or raise `Unreadable`. A file of any other type is text with an empty tree."""
    is_secret = is_env_file(path.name)
    other = ("env_file", "EnvSource") if is_secret else ("text", "TextSource")
    module, name = _READERS.get(path.suffix.lower(), other)
    source: Source = getattr(import_module(f"{__package__}.{module}"), name)(path, data)
    source.is_secret = is_secret  # `.env.yaml` is YAML, and holds keys all the same.
    return source
