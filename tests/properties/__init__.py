"""Properties that hold for every generated program."""
