"""The formats that programs and code hosts read."""

import re

import pytest

from .samples import (
    BROKEN,
    CLEAN,
    ERROR_ONLY,
    FROM_ENV,
    HEADER,
    HELD,
    NEW,
    OLD_ID,
    SPLIT,
    THINKING_OFF,
    notebook,
    request,
)

WIDE_FIELDS = f'system="é😀", {THINKING_OFF}'
WIDE = HEADER + request(WIDE_FIELDS, model=NEW)


def replaced(text, replacements):
    """Apply `((row, column), (row, column), new)` to text or bytes, as a consumer would."""
    lines = text.splitlines(keepends=True)

    def offset(row, column):
        return sum(map(len, lines[: row - 1])) + column - 1

    for start, end, new in reversed(replacements):
        text = text[: offset(*start)] + new + text[offset(*end) :]
    return text


def after_fix(project):
    project.run("fix")
    return project.read("app.py")


def test_json_has_the_documented_keys_and_includes_notes(project):
    project.write(SPLIT)
    error, *others = project.report("json").json
    assert {key: error[key] for key in ("code", "name", "severity", "filename", "cell")} == {
        "code": "OPM101",
        "name": "thinking-disabled",
        "severity": "error",
        "filename": str(project.folder / "app.py"),
        "cell": None,
    }
    assert error["location"] == {"row": 12, "column": 9}
    assert error["end_location"] == {"row": 12, "column": 9 + len(THINKING_OFF)}
    assert error["related"][-1] == {
        "filename": str(project.folder / "settings.py"),
        "location": {"row": 1, "column": 9},
        "message": "the model comes from here",
    }
    assert others[-1]["severity"] == "note"
    assert others[-1]["fix"] is None


def test_json_edits_do_what_fix_does(project):
    project.write({"app.py": WIDE})
    edits = [
        (edit["location"].values(), edit["end_location"].values(), edit["content"])
        for edit in project.report("json").json[0]["fix"]["edits"]
    ]
    assert replaced(WIDE, edits) == after_fix(project)


@pytest.mark.parametrize("files", [FROM_ENV, {"a.ipynb": notebook(OLD_ID)}])
def test_no_edits_are_given_for_notebooks_and_secrets(project, files):
    project.write(files)
    [finding] = project.report("json", "--select", "OPM001").json
    assert finding["fix"]["edits"] == []


@pytest.mark.parametrize("output_format", ["json", "sarif", "gitlab", "rdjson"])
def test_an_empty_report_is_still_a_document(project, output_format):
    result = project.report(output_format)
    assert isinstance(result.json, list | dict)
    assert "Nothing was scanned" in result.err


def test_github_escapes_properties_and_messages(project):
    project.write({"50%, a.py": ERROR_ONLY})
    [line] = project.report("github").out.splitlines()
    assert line.startswith(
        "::error title=opus-migrate%3A OPM101 thinking-disabled,file=50%25%2C a.py,"
        "line=11,endLine=11,col=9,endColumn=38::50%25, a.py:11:9: Opus 5.5 rejects"
    )
    assert "%0Afix: remove it" in line


def test_github_gives_no_columns_for_several_lines(project):
    project.write({"app.py": HEADER + request('thinking={\n"type": "disabled"}', model=NEW)})
    assert "line=11,endLine=12::" in project.report("github").out


def test_github_puts_every_kind_of_error_in_the_first_ten(project):
    project.write({f"a{number}.py": BROKEN for number in range(12)})
    project.write({"z.py": HEADER + request("top_k=5", model=NEW)})
    lines = project.report("github", "--show-notes").out.splitlines()
    assert "OPM106" in lines[1]
    assert list(dict.fromkeys(line.split()[0] for line in lines)) == [
        "::error",
        "::warning",
        "::notice",
    ]


def test_code_hosts_get_paths_from_the_repository(project, monkeypatch):
    project.write({"src/my é.py": OLD_ID})
    monkeypatch.chdir("src")
    assert "file=src/my é.py," in project.report("github").out
    assert project.report("gitlab").json[0]["location"]["path"] == "src/my é.py"
    [location] = project.report("sarif").json["runs"][0]["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "src/my%20%C3%A9.py"
    assert project.report("rdjson").json["diagnostics"][0]["location"]["path"] == "my é.py"


def test_gitlab_fingerprints_are_unique_and_outlive_moved_lines(project):
    code = ERROR_ONLY + request(THINKING_OFF, model=NEW, name="again")
    project.write({"a.py": code, "b.py": code})
    before = project.report("gitlab").json
    project.write({"a.py": "\n\n" + code})
    after = project.report("gitlab").json
    assert len({issue["fingerprint"] for issue in before}) == 4
    assert [issue["fingerprint"] for issue in after] == [issue["fingerprint"] for issue in before]
    assert after[0]["location"] == {"path": "a.py", "lines": {"begin": 13, "end": 13}}
    assert after[0]["severity"] == "critical"


def test_sarif_results_point_at_their_rules(project):
    project.write(SPLIT)
    log = project.report("sarif", "--show-notes").json
    [run] = log["runs"]
    assert (log["version"], run["columnKind"]) == ("2.1.0", "unicodeCodePoints")
    assert {result["level"] for result in run["results"]} == {"error", "warning", "note"}
    for result in run["results"]:
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert [related["id"] for related in run["results"][0]["relatedLocations"]] == [1, 2]


def test_sarif_fixes_do_what_fix_does(project):
    project.write({"app.py": WIDE})
    [result] = project.report("sarif").json["runs"][0]["results"]
    [change] = result["fixes"][0]["artifactChanges"]
    edits = [
        (
            (region["startLine"], region["startColumn"]),
            (region["endLine"], region["endColumn"]),
            replacement["insertedContent"]["text"],
        )
        for replacement in change["replacements"]
        for region in [replacement["deletedRegion"]]
    ]
    assert replaced(WIDE, edits) == after_fix(project)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", WIDE),
        ("app.ipynb", notebook(WIDE)),
        ("marked.py", "\ufeff" + " ".join(WIDE.split("\n")[6:12]).strip()),
    ],
    ids=["file", "notebook", "byte order mark"],
)
def test_rdjson_counts_bytes_of_the_line_on_disk(project, name, text):
    project.write({name: text + "\nimport anthropic" * (name == "marked.py")})
    start = project.report("rdjson").json["diagnostics"][0]["location"]["range"]["start"]
    line = text.encode().splitlines()[start["line"] - 1]
    assert line[start["column"] - 1 :].startswith(b"thinking=")


def test_the_one_rdjson_suggestion_does_what_fix_does(project):
    project.write({"app.py": WIDE})
    [diagnostic] = project.report("rdjson").json["diagnostics"]
    [suggestion] = diagnostic["suggestions"]
    start, end = (position.values() for position in suggestion["range"].values())
    mended = replaced(WIDE.encode(), [(start, end, suggestion["text"].encode())])
    assert mended.decode() == after_fix(project)


def headings(markdown):
    return re.findall(r"(?m)^### (.*)", markdown)


@pytest.mark.parametrize(
    ("line", "status"), [("check", "ready"), ("fix --diff", "ready"), ("fix", "migrated")]
)
def test_the_report_describes_the_pull_request(project, line, status):
    project.write(SPLIT | {"held.py": HELD})
    project.run(*line.split(), "--report", "report.md")
    report = project.read("report.md")
    move = "| `claude-opus-5` to `claude-opus-5-5` |"
    assert f"{move} `held.py:8` | `held.py:7` | **held** |" in report
    assert f"{move} `settings.py:1` | `app.py:8` | {status} |" in report
    assert "- [ ] `held.py:11` ([unresolved-request](https://" in report
    assert '  - `app.py:12`: remove it and set effort to "low"' in report
    assert "| Opus 5 | $5.00 | $25.00 | $6.25 | $10.00 | $0.50 | high |" in report
    assert "| Opus 5.5 | $4.00 | $20.00 | $5.00 | $8.00 | $0.20 | medium |" in report
    assert "at `settings.py:1`. Nothing else needs to change" in report


def test_the_report_covers_only_the_given_paths(project):
    project.write({"new.py": CLEAN, "old.py": BROKEN})
    assert headings(project.report("markdown", "new.py").out) == []


def test_the_report_promises_a_rollback_by_id_only_to_opus_5(project):
    project.write({"app.py": HEADER + request(model='"claude-opus-4-1"')})
    report = project.report("markdown").out
    assert headings(report)[-1] == "How to roll back"
    assert "To go back to Opus 4.1, revert the whole change." in report
