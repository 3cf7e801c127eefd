"""Moves Python code from Claude Opus 5 to Opus 5.5."""
