"""The closing lines, which say what was checked, so that silence means something."""

from collections import Counter

from opus_migrate.reports.report import Report
from opus_migrate.reports.text import at_row, count, first_few
from opus_migrate.rules.analysis import Analysis
from opus_migrate.rules.opm001_old_model_id import UNTRACED
from opus_migrate.rules.rule import SEVERITIES


def summary_lines(report: Report) -> list[str]:
    # `fix` lists the conditions among its notes.
    return [*(() if report.migration else conditions(report.analysis)), *verdict_lines(report)]


def verdict_lines(report: Report) -> list[str]:
    if not report.analysis.files and not report.findings:
        return ["Nothing was scanned: the given paths hold no file that opus-migrate reads."]
    if report.migration is None:
        verdict = f"{_findings_line(report)} {_forecast(report)}".rstrip()
        return [requests_line(report.analysis), *_untraced_line(report), verdict]
    requests = requests_line(report.migration.after)
    if report.is_preview and report.migration.files:
        requests = f"With the patch, {requests}"
    return [requests, _findings_line(report)]


def _untraced_line(report: Report) -> list[str]:
    """With nothing to migrate, an old ID that leads nowhere may be a request that was not seen."""
    ids = [at_row(f.span) for f in report.findings if f.message == UNTRACED]
    if not ids or report.analysis.tally.to_migrate:
        return []
    places = first_few(list(dict.fromkeys(ids)))
    return [f"{count(len(ids), 'older Opus ID')} could not be traced to a request ({places})."]


def conditions(analysis: Analysis) -> tuple[str, ...]:
    """What the target needs that code cannot show, if any request goes there."""
    applies = analysis.tally.to_migrate or analysis.tally.on_target
    return analysis.target.conditions if applies else ()


def requests_line(analysis: Analysis) -> str:
    tally = analysis.tally
    if not any(tally):
        return f"No requests to Claude found in {count(analysis.files, 'file')}."
    places = first_few(list(dict.fromkeys(map(at_row, tally.unresolved))))
    kinds = (
        (tally.to_migrate, "to migrate"),
        (tally.on_target, f"on {analysis.target.title}"),
        (tally.other_models, "on other models"),
        (tally.unresolved, f"unresolved ({places})"),
    )
    parts = ", ".join(f"{len(spans):,} {kind}" for spans, kind in kinds if spans)
    return f"{count(sum(map(len, tally)), 'request')}: {parts}"


def migratable(analysis: Analysis) -> int:
    """How many requests to migrate lie in groups that nothing is known to hold."""
    held = Counter(
        request for group in analysis.groups if group.blockers for request in group.requests
    )
    return (Counter(analysis.tally.to_migrate) - held).total()


def _findings_line(report: Report) -> str:
    totals = Counter(finding.severity for finding in report.findings)
    left = " left" if report.migration else ""
    faults = [count(totals[level], level) for level in SEVERITIES[:2] if totals[level]]
    line = (", ".join(faults) or "No errors or warnings") + left
    if totals["note"]:
        line += f", {count(totals['note'], 'note')}{'' if report.show_notes else ' (--show-notes)'}"
    return line + "."


def _forecast(report: Report) -> str:
    total = len(report.analysis.tally.to_migrate)
    ready = migratable(report.analysis)
    if not total:
        fixable = sum(f.fixable for f in report.findings if f.severity != "note")
        return f"`opus-migrate fix` mends {fixable:,}." if fixable else ""
    if total == 1:
        return f"`opus-migrate fix` {'migrates' if ready else 'holds back'} the request."
    if ready == total:
        return f"`opus-migrate fix` migrates {'both' if total == 2 else f'all {total:,}'}."
    return f"`opus-migrate fix` migrates {ready:,} of the {total:,}."
