"""What the formats that are JSON documents share."""

import json
from typing import TextIO

from opus_migrate.lint.files.source import Edit, Source
from opus_migrate.reports.report import Report
from opus_migrate.rules.rule import Finding

Edits = dict[Source, list[Edit]]


def dump(document: object, stream: TextIO) -> None:
    """ASCII, so that any console can carry it, and with no `##[command]` for a CI runner."""
    text = json.dumps(document, indent=2)
    print(text.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b"), file=stream)


def suggested_edits(report: Report) -> dict[Finding, Edits]:
    """The fixes that can be given whole as edits to files on disk."""
    # What `fix` leaves is held, so applying its edits would leave a program half migrated.
    if report.migration or not any(finding.fixable for finding in report.findings):
        return {}
    from opus_migrate.codemods.suggestions import suggest  # It imports libcst.

    return {
        finding: edits
        for finding, edits in suggest(report.analysis).items()
        if not any(source.is_secret or source.path.suffix == ".ipynb" for source in edits)
    }
