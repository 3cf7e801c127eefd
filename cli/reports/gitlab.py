"""GitLab's code quality report."""

from typing import TextIO

from opus_migrate.reports.fingerprints import fingerprinted
from opus_migrate.reports.machine import dump
from opus_migrate.reports.markup import plain
from opus_migrate.reports.report import Report, with_advice

SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def write(report: Report, stream: TextIO) -> None:
    issues = [
        {
            "check_name": f"{finding.rule.code} {finding.rule.name}",
            "description": plain(with_advice(finding)),
            "fingerprint": fingerprint,
            "severity": SEVERITIES[finding.severity],
            "location": {
                "path": report.repository_path(finding.span.source.path),
                "lines": {"begin": finding.span.location.row, "end": finding.span.end_location.row},
            },
        }
        for finding, fingerprint in fingerprinted(report)
    ]
    dump(issues, stream)
