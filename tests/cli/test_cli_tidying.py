"""What `fix` tidies after its rewrites, and above all what it must leave alone."""

import ast

import pytest

HEADER = "import anthropic\n\nclient = anthropic.Anthropic()\n"
SEND = 'client.messages.create(model="claude-opus-4-5", max_tokens=8000, temperature={})'
FUNCTION = f"{HEADER}def ask(text, temperature=0.2):\n    {SEND.format('temperature')}\n"
METHOD = (
    f"{HEADER}class Claude{{base}}:\n"
    f"    def chat(self, text, temperature=0.2):\n        {SEND.format('temperature')}\n"
)
ATTRIBUTE = (
    f"{HEADER}class Bot:\n"
    "    def __init__(self):\n        self.name = 'bot'\n        self.temperature = 0.2\n"
    f"    def ask(self):\n        {SEND.format('self.temperature')}\n"
)
CONSTANT = (
    f'{HEADER}OPUS_4_5 = "claude-opus-4-5"\n'
    "client.messages.create(model=OPUS_4_5, max_tokens=8000)\n"
)
CALLED = FUNCTION + "ask('a', 0.5)\n"
PLAIN = METHOD.format(base="")


def fixed(project, code, others=None):
    project.write({"app.py": code, **(others or {})})
    assert project.run("fix").status == 0
    assert "claude-opus-5-5" in project.read("app.py")
    return project.read("app.py")


@pytest.mark.parametrize(
    "code", [CALLED, PLAIN + "llm = Claude()\nllm.chat('a', temperature=0.5)\n", ATTRIBUTE]
)
def test_a_setting_that_nothing_reads_goes(project, code):
    assert "temperature" not in fixed(project, code)


@pytest.mark.parametrize(
    ("code", "others"),
    [
        (METHOD.format(base="(vendor.Base)") + "Claude().chat('a', 0.5)\n", {}),
        (PLAIN + "llm = Claude() if input() else vendor.Other()\nllm.chat('a', 0.5)\n", {}),
        (PLAIN + "Claude().chat('a')\ngetattr(Claude(), input())('a', 0.5)\n", {}),
        (FUNCTION + "ask('a', next(values))\n", {}),
        (FUNCTION + "ask(*['a', 0.5])\n", {}),
        (CALLED, {"bin/ask": "#!/usr/bin/env python\nfrom app import ask\nask('a', 0.5)\n"}),
        (CALLED, {"conf.yaml": "_target_: app.ask\n"}),
        (CALLED, {"__init__.py": "from .app import *\n"}),
        (CALLED, {"opus-migrate.toml": 'exclude = ["old"]\n', "old/job.py": "ask('a', 0.5)\n"}),
    ],
)
def test_a_parameter_stays_if_a_call_may_be_out_of_reach(project, code, others):
    assert "temperature=0.2):" in fixed(project, code, others)


@pytest.mark.parametrize(
    "reader",
    [
        "bot.temperature += 0.1",
        "print([getattr(bot, key) for key in ('name', 'temperature')])",
        "print('{bot.temperature}'.format(bot=bot))",
        "print(vars(bot))",
    ],
)
def test_an_attribute_stays_if_something_may_read_it(project, reader):
    assert "self.temperature = 0.2" in fixed(project, f"{ATTRIBUTE}bot = Bot()\n{reader}\n")


@pytest.mark.parametrize(
    ("use", "others"),
    [
        ("print(vendor.Models.OPUS_4_5)", {}),
        ("print(dict(OPUS_4_5=OPUS_4_5))", {}),
        ("def show(OPUS_4_5): print(OPUS_4_5)", {}),
        ("print(f'{OPUS_4_5=}')", {}),
        ("OPUS_5_5 = None", {}),
        ("", {"page.html": "{{ settings.OPUS_4_5 }}"}),
        ("", {"other.py": "from vendor import OPUS_4_5\n"}),
    ],
)
def test_a_constant_keeps_a_name_that_is_not_its_alone(project, use, others):
    assert 'OPUS_4_5 = "claude-opus-5-5"' in fixed(project, f"{CONSTANT}{use}\n", others)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "input_price=5, output_price=25, timeout=10",
            "input_price=4, output_price=20, timeout=10",
        ),
        ("inputCost=0.005, outputCost=0.025", "inputCost=0.004, outputCost=0.020"),
        ("prices=(5.0, 25.0)", "prices=(4.0, 20.0)"),
        ("min_words=5, max_prompt_chars=25", "min_words=5, max_prompt_chars=25"),
        ("workers=(5, 25)", "workers=(5, 25)"),
    ],
)
def test_only_prices_follow_the_id(project, before, after):
    code = (
        f'{HEADER}ROW = dict(id="claude-opus-4-5", {before})\n'
        'client.messages.create(model=ROW["id"], max_tokens=8000)\n'
    )
    assert f'id="claude-opus-5-5", {after})' in fixed(project, code)


@pytest.mark.parametrize("step", ["\t", "  ", "    "])
@pytest.mark.parametrize(
    "template",
    [
        "print({})",
        "print(\n>>{},\n>>1\n>)",
        "print(\n>>(\n>>>{}\n>>),\n>>1,\n>)",
        "x = [\n>>{}\n>]",
    ],
)
def test_a_line_that_grew_is_wrapped_and_means_the_same(project, step, template):
    text = "'The answer to your question is the following one: ' + {}"
    new = text.format("[b.text for b in r.content if b.type == 'text'][0]")
    start = "def ask():\n>r = client.messages.create(model='claude-opus-5{}', max_tokens=8000)\n>"

    def program(version, value):
        return (HEADER + start.format(version) + template.format(value) + "\n").replace(">", step)

    result = fixed(project, program("", text.format("r.content[0].text")))
    assert ast.dump(ast.parse(result)) == ast.dump(ast.parse(program("-5", new)))
    assert max(map(len, result.splitlines())) <= 88
