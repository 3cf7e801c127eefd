"""Files that are only text, and what every reader needs to get that far."""

from pathlib import Path

from opus_migrate.lint.files.source import Source, Unreadable

MEGABYTE = 1_000_000
MAX_PARSED_SIZE = 5 * MEGABYTE  # A syntax tree takes up to 200 times the size of its text.
MAX_FILE_SIZE = 500 * MEGABYTE


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"it is larger than the limit of {limit // MEGABYTE} MB")


def decode(data: bytes, encoding: str, cure: str = "save it as UTF-8") -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"it is not valid {error.encoding.upper()}: {cure}", row) from None


class TextSource(Source):
    """UTF-8, or the UTF-16 that PowerShell's `>` writes."""

    max_size = MAX_FILE_SIZE

    def __init__(self, path: Path, data: bytes) -> None:
        import json

        check_size(len(data), self.max_size)
        encoding = json.detect_encoding(data)
        super().__init__(path, data, decode(data, encoding), encoding)
