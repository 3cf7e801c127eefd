import os

MODEL = os.environ.get("DESK_MODEL", "claude-opus-5")
FAST_MODEL = "claude-haiku-4-5"
