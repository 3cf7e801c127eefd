"""Moves Python code from Claude Opus 5 to Opus 5.5."""

__version__ = "0.2.0"
