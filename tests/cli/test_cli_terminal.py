"""What a person reads: the full and concise formats, the summary, colour and progress."""

import re
import sys

import pytest
from rich.cells import cell_len

from .samples import (
    BROKEN,
    CLEAN,
    ERROR_ONLY,
    HEADER,
    HELD,
    NEW,
    OLD_ID,
    SPLIT,
    THINKING_OFF,
    notebook,
    request,
)

COLOUR = re.compile(r"\x1b\[[\d;]*m")


def test_full_shows_the_code_and_where_the_model_comes_from(project):
    project.write(SPLIT)
    assert project.run("check", "--select", "OPM101").out == (
        "error[OPM101 thinking-disabled]: Opus 5.5 rejects this request with a 400\n"
        "  --> app.py:12:9\n"
        "   |\n"
        '12 |         thinking={"type": "disabled"},\n'
        "   |         ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ thinking cannot be turned off\n"
        "  ::: app.py:8:13\n"
        " 8 |     reply = client.messages.create(\n"
        "   |             ---------------------- the request\n"
        "  ::: settings.py:1:9\n"
        ' 1 | MODEL = "claude-opus-5"\n'
        "   |         --------------- the model comes from here\n"
        '   = fix: remove it and set effort to "low"\n'
        "\n"
        "1 request: 1 to migrate\n"
        "1 error. `opus-migrate fix` migrates the request.\n"
    )


def test_concise_is_one_line_a_finding(project):
    project.write({"app.py": BROKEN})
    error, warning = project.report("concise", "-q").out.splitlines()
    assert error.startswith("app.py:11:9: OPM101 thinking-disabled Opus 5.5 rejects")
    assert warning.startswith("app.py:8:15: OPM001 old-model-id ")


def test_summary_counts_every_request(project):
    project.write({"old.py": OLD_ID, "held.py": HELD, "new.py": CLEAN})
    project.write({"haiku.py": HEADER + request(model='"claude-haiku-4-5"')})
    project.write({"lost.py": HEADER + request(model="messages.model")})
    *_, requests, verdict = project.report("concise").out.splitlines()
    assert requests == (
        "5 requests: 2 to migrate, 1 on Opus 5.5, 1 on other models, 1 unresolved (lost.py:7)"
    )
    assert verdict.endswith("notes (--show-notes). `opus-migrate fix` migrates 1 of the 2.")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "Nothing was scanned"),
        ({"app.py": "print(1)\n"}, "No requests to Claude found in 1 file."),
        ({"app.py": CLEAN}, "No errors or warnings, 2 notes (--show-notes).\n"),
        ({"app.py": ERROR_ONLY}, "`opus-migrate fix` mends 1."),
        ({"app.py": HELD}, "`opus-migrate fix` holds back the request."),
        ({"a.py": OLD_ID, "b.py": OLD_ID}, "`opus-migrate fix` migrates both."),
    ],
)
def test_summary_wording(project, files, words):
    project.write(files)
    assert words in project.run("check").out


def test_summary_names_the_conditions_of_the_target(project):
    project.write({"app.py": OLD_ID})
    assert "retention" not in project.run("check").out
    assert "30-day data retention" in project.run("check", "--target", "claude-opus-5-6").out


def test_quiet_prints_nothing_when_all_is_well(project):
    project.write({"app.py": CLEAN})
    assert project.run("check", "-q") == (0, "", "")


def test_repeats_are_grouped_and_errors_come_first_and_last(project):
    project.write({f"a{number}.py": OLD_ID for number in range(30)})
    project.write({f"z{number}.py": ERROR_ONLY for number in range(8)})
    out = project.run("check").out
    assert out.startswith("error[OPM101")
    assert (out.count("error["), out.count("warning[")) == (1, 1)
    assert all(f"z{number}.py:11:9" in out for number in range(8))
    assert "and 24 more" in out
    assert out.splitlines()[-5].startswith(" 8  error    OPM101 thinking-disabled")


def test_grouping_does_not_hide_a_repeat_that_needs_a_person(project):
    project.write({f"a{number}.py": OLD_ID for number in range(30)})
    project.write({"z.py": OLD_ID.replace("Anthropic()", "AnthropicFoundry()")})
    assert "--> z.py:8:15" in project.run("check").out


def test_a_shared_id_does_not_draw_every_request(project):
    calls = "".join(request(model="MODEL", name=f"ask_{number}") for number in range(9))
    project.write({"app.py": HEADER + SPLIT["settings.py"] + calls})
    out = project.run("check").out
    assert out.count(":::") == 1
    assert "and 5 more" in out


def test_statistics(project):
    project.write({"a.py": BROKEN, "b.py": OLD_ID})
    assert project.run("check", "--statistics").out == (
        "1  error    OPM101 thinking-disabled  1 fixable\n"
        "2  warning  OPM001 old-model-id       2 fixable\n"
    )
    counts = project.report("json", "--statistics").json
    assert [(row["code"], row["count"]) for row in counts[:2]] == [("OPM101", 1), ("OPM001", 2)]


def test_a_notebook_shows_its_cell_at_the_row_on_disk(project):
    text = notebook(HEADER, request(THINKING_OFF, model=NEW))
    project.write({"study.ipynb": text})
    row = next(row for row, line in enumerate(text.splitlines(), 1) if "disabled" in line)
    out = project.run("check").out
    assert re.search(rf"--> study.ipynb:{row}:\d+ \(cell 2\)", out)
    assert f"{row} |         {THINKING_OFF},\n" in out


def test_an_unreadable_file_is_named(project):
    project.write({"app.py": OLD_ID + "def (:\n"})
    status, out, _ = project.run("check")
    assert status == 1
    assert "OPM208" in out
    assert "--> app.py:" in out


def test_a_long_span_loses_its_middle(project):
    project.write(
        {"app.py": HEADER + request('thinking={\n\n\n\n"type": "disabled"\n}', model=NEW)}
    )
    gutters = re.findall(r"(?m)^ ?(\d* [|:])(?!:)", project.run("check").out)
    assert [text.strip() for text in gutters[:4]] == ["11 |", "12 |", "16 |", "7 |"]


@pytest.mark.parametrize("before", ["\tsystem='\t'", "system='日本語'", f"system='{'x' * 300}'"])
def test_the_underline_is_under_the_span(project, before):
    project.write({"app.py": HEADER + request(f"{before}, {THINKING_OFF}", model=NEW)})
    code, underline = project.run("check").out.splitlines()[3:5]
    assert cell_len(code[: code.index("thinking=")]) == underline.index("^")
    assert underline.count("^") == len(THINKING_OFF)


@pytest.mark.parametrize("output_format", ["full", "concise", "github", "markdown", "json"])
def test_a_console_that_cannot_encode_a_character(project, output_format):
    project.write({"日本.py": BROKEN})
    status, out, _ = project.run("check", "--output-format", output_format, encoding="cp1252")
    assert status == 1
    assert "\\u65e5\\u672c.py" in out


def test_colour_is_for_terminals_that_want_it(project):
    project.write({"app.py": BROKEN})
    assert "\x1b" not in project.run("check").out
    assert "\x1b[1;31merror[OPM101" in project.on_terminal("check")
    assert not re.search(r"\x1b\[[\d;]*3\dm", project.on_terminal("check", NO_COLOR="1"))
    assert "\x1b[32m+" in project.on_terminal("fix", "--diff")


@pytest.mark.parametrize("line", ["check --show-notes", "fix", "rule", "rule prefill"])
def test_everything_fits_a_narrow_terminal(project, line):
    project.write(SPLIT | {"held.py": HELD})
    shown = project.on_terminal(*line.split(), columns=50)
    lines = re.sub(r"\x1b\][^\x1b]*\x1b\\", "", COLOUR.sub("", shown)).splitlines()
    assert len(lines) > 10
    assert max(cell_len(line.rpartition("\r")[2]) for line in lines) <= 50


def with_progress_after(seconds):
    script = f"from opus_migrate import main, streams; streams.PROGRESS_DELAY = {seconds}"
    return sys.executable, "-c", f"{script}; main.main()"


def test_progress_is_for_long_runs_on_a_terminal_and_is_wiped(project, monkeypatch):
    project.write({"app.py": BROKEN})
    shown = project.on_terminal("check", command=with_progress_after(0))
    assert re.match(r"(\r\S[^\r\n]*\r)+\r +\r[^\r]*$", shown)
    assert "\r" not in project.on_terminal("check", "-q", command=with_progress_after(0))
    assert "\r" not in project.on_terminal("check", command=with_progress_after(3600))
    monkeypatch.setattr("opus_migrate.streams.PROGRESS_DELAY", 0)
    assert project.run("check").err == ""
