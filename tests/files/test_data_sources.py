import ast
import json
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from opus_migrate.lint.files.read import read_source
from opus_migrate.lint.files.source import Unreadable

seeded = settings(derandomize=True, max_examples=100)
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


def read(name, text):
    return read_source(Path(name), text.encode())


def value_of(source):
    return eval(compile(ast.Expression(source.tree.body[0].value), "data", "eval"))


def scalars(source):
    return [node for node in ast.walk(source.tree) if isinstance(node, ast.Constant)]


SAMPLES = {
    "a.yaml": "# é\nnote😀: é\nllm: {'é': 1, model: 'opus'}\n",
    "a.json": '{"note😀": "é",\n "llm": {"é": 1, "model": "opus"}}\n',
    "a.toml": '"note😀" = "é"\n[llm]\n"é" = 1 # é\nmodel = "opus"\n',
    "a.md": '---\nnote😀: é\nllm: {é: 1, model: "opus"}\n---\n# Title\n',
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_people_save_them(name, encoding, newline):
    data = SAMPLES[name].replace("\n", newline).encode(encoding)
    source = read_source(Path(name), data)
    assert value_of(source) == {"note😀": "é", "llm": {"é": 1, "model": "opus"}}
    tokens = {node.value: source.code(node) for node in scalars(source)}
    assert tokens["opus"] in ("'opus'", '"opus"')
    assert tokens["model"].strip('"') == "model"
    assert source.rewrite([]) == data


@seeded
@given(documents, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_json_values_and_tokens(document, indent, ascii_only):
    source = read("a.json", json.dumps(document, indent=indent, ensure_ascii=ascii_only))
    assert value_of(source) == document
    assert all(json.loads(source.code(node)) == node.value for node in scalars(source))


@seeded
@given(documents, st.sampled_from([None, True, False]), st.booleans())
def test_yaml_values_and_tokens(document, flow, unicode):
    text = yaml.safe_dump(document, default_flow_style=flow, allow_unicode=unicode)
    source = read("a.yaml", text)
    assert value_of(source) == yaml.safe_load(text)
    assert all(yaml.safe_load(source.code(node)) == node.value for node in scalars(source))


@pytest.mark.parametrize("loader", [yaml.SafeLoader, getattr(yaml, "CSafeLoader", yaml.SafeLoader)])
def test_yaml_aliases_and_merges(loader, monkeypatch):
    monkeypatch.setattr("opus_migrate.lint.files.yaml_file._LOADER", loader)
    text = "a: &a {x: &id 'é', y: 1}\nb: &b {y: 2, z: 2}\nc:\n  z: 3\n  <<: [*a, *b]\n  w: *id\n"
    source = read("a.yml", text + "---\nlater: [")
    assert value_of(source) == yaml.safe_load(text)
    a, _, c = source.tree.body[0].value.values
    assert c.values[-1] is a.values[0]
    assert source.code(a.values[0]) == "'é'"
    assert source.parents[a.values[0]] is a


def test_yaml_dates_and_foreign_tags_stay_text():
    source = read("a.yaml", "day: 2026-01-01\nkey: !Ref name\nn: !!str 1\n")
    assert value_of(source) == {"day": "2026-01-01", "key": "name", "n": "1"}


TOML = '''
top = 'a # b' # comment
"quoted.key" . inner = """one
"two" \\""""
literal = \'''it's\'''
numbers = [ 1_000, # one
  -2.5e3, 0xff, [true], { a.b = 1, c = [] }, ]
[table.sub]
x = ""
[ table ]
y = 1
[[runs]]
name = "a"
[runs.limits]
n = 1
[[runs]]
[[runs.steps]]
n = 2
'''


def test_toml_values_and_tokens():
    source = read("a.toml", TOML)
    assert value_of(source) == tomllib.loads(TOML)
    keys = {key for node in ast.walk(source.tree) for key in getattr(node, "keys", ())}
    values = [node for node in scalars(source) if node not in keys]
    assert all(tomllib.loads(f"v = {source.code(node)}")["v"] == node.value for node in values)
    assert value_of(read("a.toml", "t = 2026-01-01 10:00:00Z")) == {"t": "2026-01-01 10:00:00Z"}


@pytest.mark.parametrize("name", [".env", ".env.local", "prod.env", "PROD.ENV"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_env_files(name, newline):
    lines = [
        *("# A=0", "export A='x # y'", 'B = "1\\n2" # note', "C=a b#c # note", "D=", "E= # note"),
        *("no assignment", 'KEY="one', "F=inside", '"', "G=${A}"),
    ]
    source = read(name, newline.join(lines))
    assert source.is_secret
    assert value_of(source) == {
        "A": "x # y",
        "B": "1\n2",
        "C": "a b#c",
        "D": "",
        "E": "",
        "G": "${A}",
        "KEY": f"one{newline}F=inside{newline}",
    }


def test_env_files_stay_secret():
    assert read(".env.yaml", "a: 1").is_secret
    assert not read("environment.yaml", "a: 1").is_secret
    with pytest.raises(Unreadable, match=r"^it is not valid UTF-8: save it as UTF-8$"):
        read_source(Path(".env"), b"KEY=s\xe9cret")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title\n---\na: 1\n---\n", {}),
        ("---\nJust prose between rules.\n---\n", {}),
        ("---\na: 1\n", {}),
        ("---\n---\n", {}),
        ("---\na: 1\n---", {"a": 1}),
        (
            "---\nabout: Use when: a #1 fails\nb: 1\n---\n",
            {"about": "Use when: a #1 fails", "b": 1},
        ),
        ("---\na: x # note: y\n---\n", {"a": "x"}),
    ],
)
def test_front_matter(text, expected):
    assert value_of(read("a.md", text)) == expected


@pytest.mark.parametrize("name", [*SAMPLES, ".env"])
def test_an_empty_file_is_an_empty_mapping(name):
    assert value_of(read(name, "")) == {}


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "text", "cause", "row"),
    [
        ("a.json", '{\n"a": 1\n"b"}', "invalid JSON", 3),
        ("a.json", "[" * 200 + "]" * 200, "nested more than", 1),
        ("a.json", "[" * 100_000, "nested more than", 1),
        ("a.json", "1" * 5000, "too many digits", 1),
        ("a.toml", "a = 1\nb =\n", "invalid TOML", 2),
        ("a.toml", "a = 1\nb = [", "invalid TOML", 2),
        ("a.toml", "a = " + "[" * 100_000, "nested more than", 1),
        ("a.toml", "a." * 100_000 + "a = 1", "nested more than", 1),
        ("a.yaml", "a: 1\nb: c: d\n", "invalid YAML", 2),
        ("a.yaml", "a: 1\nb: \0\n", "control character", 2),
        ("a.yaml", "a: 1\nb: !!int x\n", "not a valid int", 2),
        ("a.yaml", "a:\n\tb: 1\n", "a tab", 2),
        ("a.yaml", "a: &a [*a]", "inside its own", 1),
        ("a.yaml", "[" * 100_000, "nest", 1),
        ("a.yaml", "[" * 101 + "]" * 101, "nested more than", 1),
        ("a.yaml", LAUGHS, "aliases expand", 22),
        ("a.md", "---\na: 1\nb: [}\n---\n", "invalid YAML", 3),
    ],
    ids=lambda value: str(value)[:16],
)
def test_an_unreadable_file_names_its_cause(name, text, cause, row):
    with pytest.raises(Unreadable, match=cause) as caught:
        read(name, text)
    assert caught.value.row == row


@settings(derandomize=True, max_examples=500)
@given(st.sampled_from([*SAMPLES, ".env"]), st.data())
def test_a_damaged_file_is_read_or_refused(name, data):
    text = SAMPLES.get(name, "A='é'\nB=1\n")
    at = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.text("\"'\\\n\r #&*!|>-?:,=.[]{}é\x85\ufeff", max_size=4))
    try:
        source = read(name, text[:at] + damage + text[at + 1 :])
    except Unreadable as error:
        assert error.row >= 1
    else:
        assert all(source.code(node) in source.text for node in scalars(source))
