"""Projects that are written here, because no package has their shape."""

import json
from pathlib import Path

SETTINGS = """\
import anthropic

MODEL = "claude-opus-5"
client = anthropic.Anthropic()
"""
IMPORT = "from settings import MODEL, client\n"
REQUEST = """

def ask_{number}(question: str) -> str:
    reply = client.messages.create(
        model=MODEL,
        max_tokens=1024,
        thinking={{"type": "disabled"}},
        messages=[{{"role": "user", "content": question}}],
    )
    return reply.content[0].text
"""
NOTEBOOK_PLOTS = 100
PLOT_BYTES = 200_000


def write_requests(folder: Path, files: int) -> None:
    """Two requests a file, with three faults each, all on one model ID."""
    (folder / "settings.py").write_text(SETTINGS)
    for index in range(files):
        requests = "".join(REQUEST.format(number=2 * index + offset) for offset in (0, 1))
        (folder / f"task_{index}.py").write_text(IMPORT + requests)


def write_notebook(folder: Path) -> None:
    """One request, between plots that make up nearly all of the file."""
    picture = "iVBORw0K" * (PLOT_BYTES // 8)
    output = {"output_type": "display_data", "metadata": {}, "data": {"image/png": picture}}
    plots = [_cell(f"print({index})", [output]) for index in range(NOTEBOOK_PLOTS)]
    cells = [_cell(SETTINGS, []), *plots, _cell(REQUEST.format(number=0).lstrip(), [])]
    metadata = {"language_info": {"name": "python"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    (folder / "study.ipynb").write_text(json.dumps(notebook, indent=1) + "\n")


def _cell(code: str, outputs: list[object]) -> dict[str, object]:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": outputs,
        "source": code.splitlines(keepends=True),
    }
