"""Reads a project and works out which requests it sends."""
