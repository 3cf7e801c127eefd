"""Small programs that give known findings."""

import json

HEADER = "import anthropic\n\nclient = anthropic.Anthropic()\n"
OLD, NEW = '"claude-opus-5"', '"claude-opus-5-5"'
THINKING_OFF = 'thinking={"type": "disabled"}'


def request(*fields: str, model: str = OLD, limit: int = 16000, name: str = "ask") -> str:
    """A function with one request. After `HEADER`, the model is on row 8 and `fields` from 11."""
    lines = [f"model={model}", f"max_tokens={limit}", "messages=messages", *fields]
    arguments = "".join(f"        {line},\n" for line in lines)
    return (
        f"\n\ndef {name}(messages):\n    reply = client.messages.create(\n{arguments}    )\n"
        '    return [block.text for block in reply.content if block.type == "text"]\n'
    )


def notebook(*cells: str) -> str:
    code = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": cell.splitlines(True)}
        for cell in cells
    ]
    document = {"cells": code, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


CLEAN = HEADER + request(model=NEW)  # Notes only.
OLD_ID = HEADER + request()  # One warning.
BROKEN = HEADER + request(THINKING_OFF)  # One error and one warning.
ERROR_ONLY = HEADER + request(THINKING_OFF, model=NEW)
HELD = HEADER + request("**messages.options")  # Nothing can tell what the fields are.
SPLIT = {
    "settings.py": f"MODEL = {OLD}\n",
    "app.py": f"from settings import MODEL\n{HEADER}{request(THINKING_OFF, model='MODEL')}",
}
SECRET = "sk-do-not-print"
FROM_ENV = {
    ".env": f"KEY={SECRET}\nMODEL=claude-opus-5  # {SECRET}\nOTHER={SECRET}\n",
    "app.py": "import os\n" + HEADER + request(THINKING_OFF, model='os.environ["MODEL"]'),
}
