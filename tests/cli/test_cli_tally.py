"""The count of requests, which is what makes silence mean "checked"."""

import json

import pytest

CHAT = (
    "import openai\n"
    "client = openai.OpenAI(base_url={!r})\n"
    "client.chat.completions.create(model=input(), messages=[])\n"
)
AGENT = """\
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model


class Digest:
    def __init__(self):
        self.agent = create_agent(init_chat_model("claude-opus-5"))

    def run(self, text):
        return self.agent.invoke({"messages": [("user", text)]})


Digest().run("Hi")
"""
WORDS = """\
import json

import anthropic

words = json.load(open("words.json"))
anthropic.Anthropic().messages.create(model="claude-opus-5", max_tokens=9000, system=words[0])
"""


@pytest.mark.parametrize(
    ("url", "tally"),
    [
        ("https://openrouter.ai/api/v1", "1 request: 1 unresolved"),
        ("https://api.openai.com/v1", "1 request: 1 on other models"),
    ],
)
def test_an_unknown_model_is_unresolved_only_where_it_can_be_claude(project, url, tally):
    project.write({"app.py": CHAT.format(url)})
    assert tally in project.report("concise").out


def test_an_object_and_its_use_are_one_request(project):
    project.write({"app.py": AGENT})
    assert "1 request: 1 to migrate" in project.report("concise").out


@pytest.mark.parametrize(
    ("word", "codes"), [("claude", ["OPM001"]), ("claude-opus-5", ["OPM001", "OPM208"])]
)
def test_a_large_data_file_matters_only_if_it_names_opus(project, word, codes):
    project.write({"app.py": WORDS, "words.json": json.dumps([word, *["filler"] * 120_000])})
    assert project.codes() == codes


def test_an_old_id_that_leads_nowhere_is_named_when_nothing_is_to_migrate(project):
    project.write({"app.py": 'CHOICES = ["claude-opus-4-1", "gpt-5"]\n'})
    out = project.report("concise").out
    assert "1 older Opus ID could not be traced to a request (app.py:1)." in out
