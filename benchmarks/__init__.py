"""Times opus-migrate beside ruff and ast-grep. Run it with `python -m benchmarks`."""
