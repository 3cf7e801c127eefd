"""SARIF 2.1.0, with fixes."""

import os
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from opus_migrate import __version__
from opus_migrate.lint.files.source import Span
from opus_migrate.reports.fingerprints import fingerprinted
from opus_migrate.reports.machine import Edits, dump, suggested_edits
from opus_migrate.reports.markup import plain
from opus_migrate.reports.report import Report, with_advice
from opus_migrate.rules.rule import Finding, Rule

SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

Object = dict[str, object]


def write(report: Report, stream: TextIO) -> None:
    rules = {finding.rule.code: finding.rule for finding in report.shown}
    edits = suggested_edits(report)
    results = [
        _result(finding, edits.get(finding, {}), report)
        | {
            "ruleIndex": list(rules).index(finding.rule.code),
            "partialFingerprints": {"opusMigrate/v1": fingerprint},
        }
        for finding, fingerprint in fingerprinted(report)
    ]
    driver = {
        "name": "opus-migrate",
        "version": __version__,
        "rules": [*map(_rule, rules.values())],
    }
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    dump({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, stream)


def _rule(rule: Rule) -> Object:
    explanation = _without_placeholders(rule.explanation.strip())
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(rule.summary),
        "help": {"text": explanation, "markdown": explanation},
        "helpUri": rule.source,
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, edits: Edits, report: Report) -> Object:
    result: Object = {
        "ruleId": finding.rule.code,
        "level": finding.severity,
        "message": _message(with_advice(finding)),
        "locations": [_location(finding.span, report)],
        "relatedLocations": [
            {"id": number, "message": _message(span.label), **_location(span, report)}
            for number, span in enumerate(finding.related, 1)
        ],
    }
    if edits:
        description = _message(finding.fix or finding.rule.name)
        result["fixes"] = [{"description": description, "artifactChanges": _changes(edits, report)}]
    return result


def _changes(edits: Edits, report: Report) -> list[Object]:
    return [
        {
            "artifactLocation": _artifact(source.path, report),
            "replacements": [
                {
                    "deletedRegion": _region(Span(source, edit.start, edit.end)),
                    "insertedContent": {"text": edit.text},
                }
                for edit in sorted(edits[source], key=lambda edit: (edit.start, edit.end))
            ],
        }
        for source in edits
    ]


def _location(span: Span, report: Report) -> Object:
    artifact = _artifact(span.source.path, report)
    return {"physicalLocation": {"artifactLocation": artifact, "region": _region(span)}}


def _artifact(path: Path, report: Report) -> Object:
    if not path.is_relative_to(report.repository):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(report.repository_path(path))), "uriBaseId": "%SRCROOT%"}


def _region(span: Span) -> Object:
    start, end = span.location, span.end_location
    return {
        "startLine": start.row,
        "startColumn": start.column,
        "endLine": end.row,
        "endColumn": end.column,
    }


def _message(text: str) -> Object:
    return {"text": _without_placeholders(plain(text))}


def _without_placeholders(text: str) -> str:
    """SARIF reads `{0}` as an argument, so it wants every brace doubled."""
    return text.replace("{", "{{").replace("}", "}}")
