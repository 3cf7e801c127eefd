"""`--statistics`: how many findings each rule has."""

from typing import TextIO

from opus_migrate.reports.report import Report, by_rule
from opus_migrate.rules.rule import Finding


def write(report: Report, stream: TextIO) -> None:
    for _, line in rows(report.shown):
        print(line, file=stream)


def rows(findings: list[Finding]) -> list[tuple[str, str]]:
    """A severity and an aligned line for each rule, errors first."""
    repeats = by_rule(findings)
    digits = max((len(str(len(same))) for same in repeats), default=0)
    letters = max((len(same[0].rule.name) for same in repeats), default=0)
    table = []
    for same in repeats:
        rule, severity = same[0].rule, same[0].severity
        fixable = sum(finding.fixable for finding in same)
        line = f"{len(same):>{digits}}  {severity:<7}  {rule.code} {rule.name:<{letters}}"
        table.append((str(severity), f"{line}  {fixable} fixable" if fixable else line.rstrip()))
    return table
