"""Failures that end a run with one line and exit status 2."""

from collections.abc import Collection


class CommandError(Exception):
    """Bad usage, bad config, a missing path or a failed write."""


def unknown(kind: str, word: str, known: Collection[str]) -> str:
    """Say that `word` is not known, and what was probably meant."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {kind} `{word}`; did you mean `{by_lower_case[nearest[0]]}`?"
    return f"unknown {kind} `{word}`; choose from {', '.join(known)}"
