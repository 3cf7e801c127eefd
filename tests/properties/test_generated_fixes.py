"""What `fix` promises, on generated programs."""

import codecs
import io
import re
import tokenize
from collections import Counter

from hypothesis import given

from .generator import AFTER, BEFORE, programs
from .running import examples, fixed, rules_broken

# Lines that no fix is about, even in the midst of the request.
BYSTANDERS = ("import anthropic", "client = ", "messages=[", "'messages'", "''.join(")


def comments(files):
    tokens = (t for data in files.values() for t in tokenize.tokenize(io.BytesIO(data).readline))
    return Counter(token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT)


@examples(60)
@given(programs())
def test_fix_leaves_valid_code_with_no_fault_and_nothing_more_to_do(program):
    after = fixed(program.files())
    for name, data in after.items():
        compile(data, name, "exec")
    assert rules_broken(after) == []
    assert fixed(after) == after


@examples(80)
@given(programs())
def test_fix_keeps_every_comment(program):
    before = program.files()
    assert comments(fixed(before)) == comments(before)


@examples(80)
@given(programs())
def test_fix_keeps_the_bytes_around_its_edits(program):
    before, style = program.files(), program.style
    for name, data in fixed(before).items():
        old, new = before[name].decode(style.encoding), data.decode(style.encoding)
        assert data.startswith(codecs.BOM_UTF8) == (style.encoding == "utf-8-sig")
        assert set(re.findall(r"\r\n|\r|\n", new)) == {style.newline}
        assert set(re.findall("['\"]", new)) == {style.quote}
        assert style.spell(BEFORE) in new
        if name == "app.py":
            assert new.endswith(old[old.index(style.spell(AFTER)) :])
        # A line that holds several arguments may be rewritten for the sake of one.
        for line in old.splitlines(keepends=True) if style.layout != "one line" else ():
            if any(line.strip().startswith(style.spell(start)) for start in BYSTANDERS):
                code = re.split(r",?\)?(?:  #.*)?\s*$", line)[0]
                assert code in new


@examples(40)
@given(programs())
def test_with_no_other_fault_only_the_id_changes(program):
    reader = "''.join(b.text for b in reply.content if b.type == 'text')"
    sound = program._replace(fields={"max_tokens": "16000"}, reader=reader)
    assert fixed(sound.files()) == sound._replace(model="claude-opus-5-5").files()


@examples(40)
@given(programs(("claude-sonnet-4-6", "claude-haiku-4-5")))
def test_requests_to_other_models_are_left_alone(program):
    assert fixed(program.files()) == program.files()
