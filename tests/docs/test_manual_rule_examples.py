"""On each rule's page, the example is reported and its replacement is not."""

import json
import re
from pathlib import Path

import pytest

from opus_migrate.rules.catalog import RULES
from opus_migrate.rules.rule import Rule

from .shell import output

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


def reported(rule: Rule, text: str, folder: Path) -> set[str]:
    path = folder / rule.example_path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if pin := re.search(r"# requirements\.txt pins (\S+)", text):
        (folder / "requirements.txt").write_text(pin[1] + "\n")
    findings = json.loads(output("opus-migrate check --output-format json -q -e", folder))
    return {finding["name"] for finding in findings}


@each_rule
def test_example_is_reported(rule: Rule, tmp_path: Path) -> None:
    assert rule.name in reported(rule, rule.bad, tmp_path)


@each_rule
def test_replacement_is_not_reported(rule: Rule, tmp_path: Path) -> None:
    assert rule.good.strip(), "the rule has no `good` example"
    assert rule.name not in reported(rule, rule.good, tmp_path)
