import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from opus_migrate.codemods.data_edits import add_entry, remove_entries, remove_entry, replace_scalar
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.read import read_source
from opus_migrate.lint.files.source import Site

EFFORT = {"effort": "low"}
newlines = pytest.mark.parametrize("newline", ["\n", "\r\n"])


def read(suffix, text, newline="\n"):
    return read_source(Path(f"a.{suffix}"), text.replace("\n", newline).encode())


def site(source, path):
    node = source.tree.body[0].value
    for step in path.split("."):
        if step.isdigit():
            node = node.elts[int(step)]
        else:
            node = node.values[[key and key.value for key in node.keys].index(step)]
    return Site(source, node)


@newlines
@pytest.mark.parametrize(
    ("suffix", "before", "value", "after"),
    [
        ("yaml", "a: old  # note\n", "new-5", "a: new-5  # note\n"),
        ("yaml", "a: &id 'old'\nb: *id\n", "new", "a: &id 'new'\nb: *id\n"),
        ("yaml", "a: old\n", "no", 'a: "no"\n'),
        ("yaml", "a: 'old'\n", "it's", 'a: "it\'s"\n'),
        ("yaml", "a: >-\n  old\nb: 1\n", "new", "a: >-\n  new\nb: 1\n"),
        ("yaml", "a:\nb: 1\n", 16000, "a: 16000\nb: 1\n"),
        ("json", '{"a": 1}', False, '{"a": false}'),
        ("json", '{"a": null}', "x", '{"a": "x"}'),
        ("toml", "a = '''old''' # note\n", "new", "a = '''new''' # note\n"),
        ("toml", "a = 1_024\n", 0.5, "a = 0.5\n"),
        ("env", "export a=old # note\n", "us.x-v1:0", "export a=us.x-v1:0 # note\n"),
        ("env", "a='1024'\n", 16000, "a='16000'\n"),
        ("env", "a=\n", "x y", 'a="x y"\n'),
        ("md", "---\na: old\n---\na: old\n", "new", "---\na: new\n---\na: old\n"),
    ],
)
def test_replace_scalar(suffix, before, value, after, newline):
    source = read(suffix, before, newline)
    result = source.rewrite(replace_scalar(site(source, "a"), value))
    assert result.decode() == after.replace("\n", newline)


@newlines
@pytest.mark.parametrize(
    ("suffix", "before", "paths", "after"),
    [
        ("yaml", "a: 1\nb:\n  c: [1]\n# next\nd: 1\n", "b b.c", "a: 1\n# next\nd: 1\n"),
        ("yaml", "a: 1\nb: # one\n  c: '#' # two\n", "b", "a: 1\n# one\n# two\n"),
        ("yaml", "a: |\n  # text\nb: 1\n", "a", "b: 1\n"),
        ("yaml", "- a: 1\n  b: 2\n  c: 3\n  d: 4\n", "0.a 0.b 0.d", "- c: 3\n"),
        ("yaml", "- a: 1 # note\n  b: 2\n", "0.a", "-  # note\n  b: 2\n"),
        ("yaml", "m:\n  a: 1\n  b: 2\n", "m.a m.b", "m:\n  {}\n"),
        ("yaml", "x: &x {z: 1}\nm:\n  <<: *x\n  a: 1\n", "m.a", "x: &x {z: 1}\nm:\n  <<: *x\n"),
        ("yaml", "m: {a: 1, b: 2, c: 3}", "m.b m.c", "m: {a: 1}"),
        ("json", '{\n "a": 1,\n "b": 2,\n "c": 3\n}', "a c", '{\n "b": 2\n}'),
        ("json", '{\n "a": 1\n}', "a", "{}"),
        ("toml", "[m]\na = 1 # note\nb = [\n 1,\n]\n", "m.a m.b", "[m]\n# note\n"),
        ("toml", "m = { a.x = 1, b = 2, a.y = 3 }", "m.a", "m = { b = 2 }"),
        ("toml", "[m]\na = 1\n\n[m.b]\nc = 1\n\n[n]\n", "m.b", "[m]\na = 1\n\n[n]\n"),
        ("toml", "a.x = 1\nb = 2\na.y = 3\n", "a", "b = 2\n"),
        ("env", "export a=1\nb='#'\nc=3", "a b", "c=3"),
        ("md", "---\na: 1\nb: 2\n---\n", "b", "---\na: 1\n---\n"),
    ],
)
def test_remove_entries(suffix, before, paths, after, newline):
    source = read(suffix, before, newline)
    result = source.rewrite(remove_entries([site(source, path) for path in paths.split()]))
    assert result.decode() == after.replace("\n", newline)


@newlines
@pytest.mark.parametrize(
    ("suffix", "before", "path", "value", "after"),
    [
        (
            "yaml",
            "m:\n    a: x # c\n",
            "m.a",
            EFFORT,
            "m:\n    a: x # c\n    k:\n        effort: low\n",
        ),
        ("yaml", "- a: 'x'", "0.a", "y", "- a: 'x'\n  k: 'y'"),
        ("yaml", "m: {a: 1}", "m.a", EFFORT, "m: {a: 1, k: {effort: low}}"),
        ("json", '{"a":1}', "a", EFFORT, '{"a":1,"k":{"effort":"low"}}'),
        (
            "json",
            '{\n\t"a": 1\n}',
            "a",
            EFFORT,
            '{\n\t"a": 1,\n\t"k": {\n\t\t"effort": "low"\n\t}\n}',
        ),
        ("toml", "[m]\na = 1\n[n]\n", "m.a", EFFORT, '[m]\na = 1\nk = { effort = "low" }\n[n]\n'),
        ("toml", "m.a='x'\n", "m.a", ["y"], "m.a='x'\nm.k=['y']\n"),
        ("toml", "m = { a = 1 }", "m.a", 2, "m = { a = 1, k = 2 }"),
        ("toml", "[m]\n[m.a]\nb = 1\n", "m.a", 2, "[m]\nk = 2\n[m.a]\nb = 1\n"),
        ("toml", "[a]\n", "a", 2, "k = 2\n[a]\n"),
        ("env", "export a=1\n", "a", True, "export a=1\nexport k=true\n"),
    ],
)
def test_add_entry(suffix, before, path, value, after, newline):
    if "\n" not in before:
        newline = "\n"
    source = read(suffix, before, newline)
    result = source.rewrite(add_entry(site(source, path), "k", value))
    assert result.decode() == after.replace("\n", newline)


@pytest.mark.parametrize(
    ("suffix", "before", "after"),
    [
        ("yaml", "m:\n  a: # c\n    t: x\n  b: 1\n", "m:\n  # c\n  k:\n    effort: low\n  b: 1\n"),
        ("json", '{"m": {"a": {"t": 1}}}', '{"m": {"k": {"effort": "low"}}}'),
        ("toml", "[m]\nb = 1\n\n[m.a]\nt = 1\n", '[m]\nb = 1\nk = { effort = "low" }\n'),
        ("toml", "[m]\na.t = 1\n", '[m]\nk = { effort = "low" }\n'),
    ],
)
def test_add_entry_instead(suffix, before, after):
    source = read(suffix, before)
    edits = add_entry(site(source, "m.a"), "k", EFFORT, instead=True)
    assert source.rewrite(edits).decode() == after


@pytest.mark.parametrize(
    ("suffix", "text", "edit", "cause"),
    [
        ("yaml", "m: {a: &x 1}\nn: *x", remove_entry, "aliases share"),
        ("yaml", "x: &x 1\nm: {a: *x}", lambda at: add_entry(at, "k", 1), "aliases share"),
        ("yaml", "x: &x {a: 1}\nm:\n  <<: *x\n  a: 2\n", remove_entry, "would change more"),
        ("yaml", "m: {a: 1, # note\n  b: 2}", remove_entry, "comment would be lost"),
        ("json", '{"m": {"a": 1, "k": 1}}', lambda at: add_entry(at, "k", 2), "already has"),
        ("json", '{"m": {"a": []}}', lambda at: replace_scalar(at, 2), "not a single value"),
        ("toml", "m.a = 1", lambda at: add_entry(at, "k", None), "would change more"),
    ],
)
def test_what_is_not_safe_is_left_to_a_person(suffix, text, edit, cause):
    with pytest.raises(Unfixable, match=f"by hand.*{cause}"):
        edit(site(read(suffix, text), "m.a"))


def test_an_env_file_takes_no_mapping():
    with pytest.raises(Unfixable, match="holds only text"):
        add_entry(site(read("env", "a=1"), "a"), "k", EFFORT)


def test_an_encoding_that_would_not_be_kept_is_refused():
    source = read_source(Path("a.json"), '\ufeff{"a": 1}'.encode("utf-16-be"))
    with pytest.raises(Unfixable, match="as UTF-8"):
        replace_scalar(site(source, "a"), 2)


WRITERS = [
    ("json", lambda items: json.dumps(items)),
    ("json", lambda items: json.dumps(items, indent=2)),
    ("yaml", lambda items: yaml.safe_dump(items)),
    ("yaml", lambda items: yaml.safe_dump(items).rstrip()),
    ("yaml", lambda items: yaml.safe_dump(items, default_flow_style=True)),
]


@settings(derandomize=True, max_examples=300)
@given(
    st.sampled_from(WRITERS),
    st.lists(st.sampled_from(["keep", "remove", "replace", "add", "instead"]), max_size=4),
)
def test_edits_of_neighbours_combine(writer, actions):
    suffix, write = writer
    before = {f"k{index}": 1 for index in range(len(actions))}
    source = read(suffix, write([before]))
    expected, edits, removed = dict(before), [], []
    for key, action in zip(before, actions, strict=True):
        at = site(source, f"0.{key}")
        if action in ("remove", "instead"):
            del expected[key]
        if action == "remove":
            removed.append(at)
        elif action == "replace":
            edits += replace_scalar(at, 2)
            expected[key] = 2
        elif action != "keep":
            edits += add_entry(at, f"new_{key}", EFFORT, instead=action == "instead")
            expected[f"new_{key}"] = EFFORT
    load = json.loads if suffix == "json" else yaml.safe_load
    assert load(source.rewrite(edits + remove_entries(removed))) == [expected]
