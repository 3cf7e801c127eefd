"""How a codemod declines."""


class Unfixable(Exception):
    """No rewrite is safe here. The message says what a person must do."""
