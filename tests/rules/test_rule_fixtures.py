"""What `check` finds in each fixture, and what `fix` makes of it."""

import ast
import json
import tomllib

import pytest
import yaml

from opus_migrate.codemods.planner import plan
from opus_migrate.rules.catalog import RULES
from opus_migrate.rules.engine import analyse

from .fixture import FIXTURES

PARSERS = {
    ".py": ast.parse,
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}
for_each_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=str)


def place(span, root):
    return span.source.path.relative_to(root).as_posix(), span.location.row


def test_the_folders_are_the_rules():
    assert {fixture.rule for fixture in FIXTURES} == {rule.name for rule in RULES}


@pytest.mark.parametrize("rule", [rule.name for rule in RULES])
def test_as_many_cases_stay_quiet_as_fire(rule):
    fires = [fixture.fires for fixture in FIXTURES if fixture.rule == rule]
    assert 0 < fires.count(True) <= fires.count(False)


@for_each_fixture
def test_findings(fixture, tmp_path):
    found = [
        (*place(finding.span, tmp_path), finding.rule.name, finding.severity)
        for finding in analyse(fixture.write(tmp_path)).findings
        # Nearly every request draws some advice, which is left to that rule's own fixtures.
        if finding.rule.severity != "note" or finding.rule.name == fixture.rule
    ]
    assert sorted(found) == sorted(fixture.findings)


@for_each_fixture
def test_shortcuts_for_speed_cost_no_finding(fixture, tmp_path, monkeypatch):
    def findings(options):
        return [
            (f.rule.name, f.severity, f.message, [place(s, tmp_path) for s in (f.span, *f.related)])
            for f in analyse(options).findings
        ]

    options = fixture.write(tmp_path)
    plain = findings(options._replace(prefilter=False, workers=1))
    for workers in (1, 2, 3):
        assert findings(options._replace(workers=workers)) == plain
    monkeypatch.setattr("opus_migrate.lint.files.python.OUTLINE_SIZE", 0)
    assert findings(options) == plain


@for_each_fixture
def test_fix(fixture, tmp_path):
    options = fixture.write(tmp_path)
    migration = plan(options)

    held_by = {finding.rule.name for hold in migration.held for finding, _ in hold.reasons}
    assert held_by == set(fixture.words("held-by"))
    changed = {c.path.relative_to(tmp_path).as_posix(): c.after.decode() for c in migration.files}
    assert changed == fixture.after
    notes = "\n".join(migration.notes)
    assert [text for text in fixture.lines("says") if text not in notes] == []
    assert [text for text in fixture.lines("never-says") if text in notes] == []

    for change in migration.files:
        if parse := PARSERS.get(change.path.suffix):
            parse(change.after.decode())
        change.path.write_bytes(change.after)
    assert plan(options).files == (), "a second fix changes something"
