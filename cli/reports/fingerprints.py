"""Names by which a code host knows a finding again in a later run."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from opus_migrate.reports.report import Report
from opus_migrate.rules.rule import Finding


def fingerprinted(report: Report) -> Iterator[tuple[Finding, str]]:
    """Unique, and free of line numbers and layout, so that edits nearby do not change them."""
    seen: Counter[tuple[str, str, str]] = Counter()
    for finding in report.shown:
        source, start, end, _ = finding.span
        code = "".join(source.text[start:end].split())
        key = finding.rule.code, report.repository_path(source.path), code
        seen[key] += 1
        yield finding, sha256(ascii((key, seen[key])).encode()).hexdigest()
