"""Text from the user's files stays text in every report, and secrets stay out."""

import os
import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opus_migrate.reports import FORMATS
from opus_migrate.reports.markup import code, plain, prose
from opus_migrate.rules.engine import analyse

from .samples import FROM_ENV, HEADER, NEW, SECRET, THINKING_OFF, request

AWKWARD = "\x1b[2J \x9b \u202e ##[error]a ##vso[task]b [bold]c[/x] <img src=d> [e](f) {0} :smile:"
posix_names = pytest.mark.skipif(os.name == "nt", reason="Windows allows no such file name")


def assert_inert_in_a_log(text):
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##(vso)?\[", text)
    assert not re.search(r"(?m)^\s*::(?!: |error title=|warning title=)", text)


@pytest.fixture
def awkward_project(project, monkeypatch):
    """Awkward text in a line of code and, as if a rule had quoted it, in a finding's words."""

    def quoting(options, progress):
        analysis, words = analyse(options, progress), f"{AWKWARD}\n::warning::g"
        findings = (
            f._replace(message=words, fix=words, span=f.span._replace(label=words))
            for f in analysis.findings
        )
        return analysis._replace(findings=tuple(findings))

    monkeypatch.setattr("opus_migrate.check.analyse", quoting)
    project.write({"app.py": HEADER + request(f'system="{AWKWARD}", {THINKING_OFF}', model=NEW)})
    return project


@pytest.mark.parametrize("output_format", FORMATS)
def test_code_and_messages_start_no_command_or_escape(awkward_project, output_format):
    status, out, err = awkward_project.report(output_format)
    assert status == 1
    assert_inert_in_a_log(out + err)


def test_rich_markup_is_shown_as_it_is(awkward_project):
    assert "[bold]c[/x] <img src=d> [e](f) {0} :smile:" in awkward_project.run("check").out


def test_rendered_reports_hold_no_html(awkward_project):
    markdown = awkward_project.report("markdown").out
    comment = awkward_project.report("rdjson").json["diagnostics"][0]["message"]
    for text in (markdown, comment):
        assert "&lt;img src=d&gt; [e](f)" in MarkdownIt().render(text)
    [result] = awkward_project.report("sarif").json["runs"][0]["results"]
    assert "{{0}}" in result["message"]["text"]
    for text in (
        result["message"]["text"],
        awkward_project.report("gitlab").json[0]["description"],
    ):
        assert not re.search(r"<img|\]\(", text)


@posix_names
@pytest.mark.parametrize(("command", "output_format"), [*product(["check", "fix"], FORMATS)])
def test_file_names_start_no_command_or_escape(project, command, output_format):
    names = ["::warning::a.py", "b\n::warning::c\x1b[2J##[error].py"]
    project.write(dict.fromkeys(names, HEADER + request(THINKING_OFF, "**messages.options")))
    status, out, err = project.run(command, "--output-format", output_format)
    assert status == 1
    assert_inert_in_a_log(out + err)


@posix_names
def test_a_file_name_stays_in_its_table_cell(project):
    project.write({"a|`<img>.py": HEADER + request()})
    html = MarkdownIt().enable("table").render(project.report("markdown").out)
    assert "<td><code>a|`&lt;img&gt;.py:8</code></td>" in html


def test_a_patch_on_a_terminal_is_escaped(project):
    project.write({"app.py": HEADER + request(f'system="{AWKWARD}"')})
    shown = project.on_terminal("fix", "--diff")
    assert "\\x1b[2J" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize("line", ["check", "fix --diff", "fix"])
@pytest.mark.parametrize("output_format", FORMATS)
def test_no_report_quotes_an_env_file(project, line, output_format):
    project.write(FROM_ENV)
    status, out, err = project.run(*line.split(), "--show-notes", "--output-format", output_format)
    assert status in (0, 1)
    assert ".env" in out + err
    assert SECRET not in out + err


def test_an_unreadable_secret_file_is_named_and_not_drawn(project):
    settings = 'import yaml\nMODEL = yaml.safe_load(open(".env.yaml"))["model"]\n'
    project.write({"app.py": settings + HEADER + request(model="MODEL")})
    project.write({".env.yaml": f"key: {SECRET}: [\nmodel: claude-opus-5\n"})
    out = project.run("check").out
    assert "--> .env.yaml:1:1\n   = help:" in out
    assert SECRET not in out


PIECES = ["`", "``", "\\", "*", "_", "<b>", "[a](b)", "![", "]", "&amp;", "~~", "a", " ", "\n", "|"]
texts = st.lists(st.sampled_from(PIECES), min_size=1).map("".join)


def kinds_of_markup(markdown):
    [line] = MarkdownIt().enable("strikethrough").parseInline(markdown)
    return {token.type for token in line.children}


@given(texts)
def test_prose_renders_only_as_text_and_code(text):
    assert kinds_of_markup(prose(text)) <= {"text", "code_inline"}


@given(texts)
def test_code_renders_only_as_code(text):
    assert kinds_of_markup(code(text)) == {"code_inline"}


def test_ordinary_words_are_left_readable():
    words = "set `tool_choice` and max_tokens (anthropic < 1)"
    assert plain(words) == words
    assert prose(words) == words.replace("<", "\\<")
    assert "@team" not in prose("ask @team")
