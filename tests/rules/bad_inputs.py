"""Projects that cannot be read, or are built to exhaust a careless analysis."""

import json

HEAD = "import anthropic\n\nclient = anthropic.Anthropic()\n"
OFF = '{"type": "disabled"}'


def request(model='"claude-opus-5"', thinking=OFF, prompt='"Hi"'):
    return (
        f"client.messages.create(model={model}, max_tokens=16000, thinking={thinking}, "
        f'messages=[{{"role": "user", "content": {prompt}}}])\n'
    )


APP = HEAD + request()


def repeat(template, times):
    """The template for each `i` from 1, with `h` the number before it."""
    return "".join(template.format(i=i, h=i - 1) for i in range(1, times + 1))


def notebook(*sources, outputs=()):
    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": list(outputs)}
    cells = [cell | {"source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def config(name, text):
    """A file, and the code that takes its model from it."""
    module, load = {
        "json": ("json", "load"),
        "toml": ("tomllib", "load"),
        "yaml": ("yaml", "safe_load"),
    }[name.rpartition(".")[2]]
    loader = f'import {module}\n{HEAD}config = {module}.{load}(open("{name}", "rb"))\n'
    return {name: text, "loader.py": loader + request('config["model"]')}


ALIAS_BOMB = "model: claude-opus-5\nv0: &v0 [x, x]\n" + repeat("v{i}: &v{i} [*v{h}, *v{h}]\n", 60)

# The first file is the bad one. The pattern must be in what is said of it.
UNREADABLE = {
    "syntax_error": ({"bad.py": APP + "def ask(:\n"}, "syntax error"),
    "syntax_error_with_no_request": ({"bad.py": HEAD + "def ask(:\n"}, "syntax error"),
    "syntax_error_in_an_import": (
        {"bad.py": "MODEL = (\n", "user.py": f"from bad import MODEL\n{HEAD}{request('MODEL')}"},
        "syntax error",
    ),
    "mixed_indentation": ({"bad.py": APP + "if x:\n\ta = 1\n        b = 2\n"}, "tabs"),
    "nul_byte": ({"bad.py": APP + "\0"}, "NUL"),
    "undeclared_latin_1": ({"bad.py": (APP + "# café\n").encode("latin-1")}, "UTF-8"),
    "utf_16": ({"bad.py": APP.encode("utf-16")}, "UTF-16"),
    "unknown_encoding": ({"bad.py": "# coding: klingon\n" + APP}, "encoding"),
    "codec_that_is_not_text": ({"bad.py": "# coding: hex\n" + APP}, "encoding"),
    "too_large": ({"bad.py": APP + "x = 1\n" * 2_000_000}, "larger"),
    "nested_brackets": ({"bad.py": f"{APP}x = {'[' * 5000}{']' * 5000}\n"}, "nested"),
    "nested_blocks": (
        {"bad.py": APP + "".join(" " * n + "if x:\n" for n in range(150)) + " " * 150 + "pass\n"},
        "indentation",
    ),
    "notebook_cut_short": ({"bad.ipynb": notebook(APP)[:-30]}, "JSON"),
    "notebook_of_another_shape": ({"bad.ipynb": json.dumps({"cells": APP})}, "notebook|cells"),
    "notebook_with_a_broken_cell": ({"bad.ipynb": notebook(HEAD, "if:\n" + request())}, "syntax"),
    "broken_json": (config("bad.json", '{"model": "claude-opus-5"'), "JSON"),
    "broken_toml": (config("bad.toml", 'model = "claude-opus-5\n'), "TOML"),
    "broken_yaml": (config("bad.yaml", "model: [claude-opus-5\n"), "YAML"),
    "nested_json": (config("bad.json", "[" * 100_000 + "]" * 100_000), "nest|deep"),
    "nested_toml": (config("bad.toml", "a = " + "[" * 100_000 + "]" * 100_000), "nest|deep"),
    "nested_yaml": (config("bad.yaml", "a: " + "[" * 5000 + "]" * 5000), "nest|deep"),
    "yaml_alias_expansion": (config("bad.yaml", ALIAS_BOMB), "aliases"),
    "yaml_alias_in_itself": (config("bad.yaml", "model: &a [*a]\n"), "alias"),
    "config_over_the_size_limit": (
        config("bad.json", json.dumps({"model": "claude-opus-5", "notes": "x" * 20_000_000})),
        "larger",
    ),
    "broken_claude_settings": ({".claude/settings.json": '{"model": "claude-opus-5",'}, "JSON"),
    "broken_front_matter": ({".claude/agents/bad.md": "---\nmodel: [claude-opus-5\n---\n"}, "YAML"),
}

# Valid programs in which an Opus 5 request turns thinking off. These must be followed to the end.
HARD = {
    "declared_latin_1": {"hard.py": f"# coding: latin-1\n# café\n{APP}".encode("latin-1")},
    "adjacent_strings": {"hard.py": HEAD + request(prompt="(\n" + '    "word "\n' * 2000 + ")")},
    "adjacent_f_strings": {"hard.py": HEAD + request(prompt="(\n" + 'f"{client} "\n' * 2000 + ")")},
    "recursion": {"hard.py": f"{HEAD}def ask(n):\n    {request()}    return ask(n) + ask(n - 1)\n"},
    "mutual_recursion": {
        "hard.py": f"{HEAD}def ping(m):\n    pong(m)\ndef pong(m):\n    {request('m')}    ping(m)\n"
        'ping("claude-opus-5")\n'
    },
    "list_inside_itself": {"hard.py": f"{HEAD}x = []\nx.append(x)\n{request(prompt='x')}"},
    "import_cycle": {
        "hard.py": f"import other\n{HEAD}def ask():\n    {request('other.MODEL')}",
        "other.py": 'import hard\nMODEL = "claude-opus-5"\n',
    },
    "star_import_cycle": {
        "hard.py": f"from other import *\n{HEAD}{request('MODEL')}",
        "other.py": 'from hard import *\nMODEL = "claude-opus-5"\n',
    },
    "notebook_with_large_output": {
        "hard.ipynb": notebook(
            APP, outputs=[{"output_type": "stream", "name": "stdout", "text": "x" * 20_000_000}]
        )
    },
}

# The same, but so far past real code that saying "this cannot be traced" is right too.
EXTREME = {
    **{
        f"plus_chain_of_{n}": {"hard.py": HEAD + request(prompt=" + ".join(['"word "'] * n))}
        for n in (500, 2500, 50_000)
    },
    **{
        f"elif_chain_of_{n}": {
            "hard.py": f"{HEAD}def ask(n):\n    if n == 0:\n        text = 0\n"
            + repeat("    elif n == {i}:\n        text = {i}\n", n)
            + f"    {request(prompt='text')}"
        }
        for n in (500, 5000)
    },
    "alias_chain": {
        "hard.py": f"{HEAD}v0 = {OFF}\n{repeat('v{i} = v{h}' + chr(10), 5000)}"
        + request(thinking="v5000")
    },
    "alias_chain_across_modules": {
        "hard.py": f"from m400 import OFF\n{HEAD}{request(thinking='OFF')}",
        "m0.py": f"OFF = {OFF}\n",
        **{f"m{i}.py": f"from m{i - 1} import OFF\n" for i in range(1, 401)},
    },
    "method_chain": {"hard.py": HEAD + request(prompt='"Hi"' + ".strip()" * 1000)},
    "nested_prompt": {"hard.py": HEAD + request(prompt="[" * 150 + "]" * 150)},
    "call_chain": {
        "hard.py": f"{HEAD}def f0(m):\n    {request('m')}"
        + repeat("def f{i}(m):\n    f{h}(m)\n", 1000)
        + 'f1000("claude-opus-5")\n'
    },
    "callers_that_double": {
        "hard.py": f"{HEAD}def f0(m, p):\n    {request('m', prompt='p')}"
        + repeat('def f{i}(m, p):\n    f{h}(m, p + "a")\n    f{h}(m, p + "b")\n', 40)
        + 'f40("claude-opus-5", "")\n'
    },
    "returns_that_double": {
        "hard.py": f"{HEAD}def f0(x):\n    return {OFF}\n"
        + repeat("def f{i}(x):\n    return f{h}(x.a) if x.c else f{h}(x.b)\n", 40)
        + request(thinking="f40(client)")
    },
    **{
        f"{kind}_that_doubles": {
            "hard.py": f"{HEAD}def ask():\n    v0 = {first}\n"
            + repeat(f"    v{{i}} = {step}\n", 60)
            + f"    {request(prompt='v60')}"
        }
        for kind, first, step in (
            ("string", '"ha"', "v{h} + v{h}"),
            ("f_string", '"ha"', 'f"{{v{h}}}{{v{h}}}"'),
            ("list", '["ha"]', "v{h} + v{h}"),
            ("tree", '["ha"]', "[v{h}, v{h}]"),
        )
    },
    "huge_product": {"hard.py": HEAD + request(prompt='"ha" * 10**10**10')},
    "class_inside_its_own_bases": {
        "hard.py": f"from other import B\n{HEAD}class A(B):\n    pass\n{request('A().model')}",
        "other.py": "from hard import A\nclass B(A):\n    pass\n",
    },
}
