"""Turns findings into edits, and edits into files."""
