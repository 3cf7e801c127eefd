"""A list that keeps growing stays small in the tracer, and keeps each kind of entry."""

import textwrap

from opus_migrate.lint.options import Options
from opus_migrate.rules.engine import analyse

SEND = """
import anthropic

anthropic.Anthropic().messages.create(
    model="claude-opus-5", max_tokens=16000, messages=[], tools=tools
)
"""


def sent_tools(tmp_path, source):
    (tmp_path / "app.py").write_text(textwrap.dedent(source) + SEND)
    (request,) = analyse(Options(root=tmp_path, paths=(tmp_path,))).program.requests
    return [tool.value.thing.literal("name") for tool in request.tools]


def test_repeats_from_one_place_are_bounded(tmp_path):
    source = 'tools = [{"name": "search"}]\n' + "tools = tools + tools\n" * 7
    assert 2 <= len(sent_tools(tmp_path, source)) <= 64


def test_different_entries_from_one_place_are_all_kept(tmp_path):
    names = [f"tool_{number}" for number in range(40)]
    made = "".join(f"tools.append(tool({name!r}))\n" for name in names)
    source = (
        f'def tool(name):\n    return {{"name": name}}\n\ntools = []\n{made}tools = tools + []\n'
    )
    assert sent_tools(tmp_path, source) == names
