"""Sends a report where the settings ask, and works out the exit status."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import TextIO

from opus_migrate.reports import FORMATS, FORMATS_WITH_SUMMARY
from opus_migrate.reports.report import Report
from opus_migrate.rules.rule import SEVERITIES, Finding
from opus_migrate.settings import Settings
from opus_migrate.streams import file_or


def publish(report: Report, settings: Settings, stream: TextIO) -> None:
    if settings.report_file:  # First, because a closed pipe ends the run.
        with file_or(settings.report_file, stream) as file:
            _write("markdown", report, file)
    with file_or(settings.output_file, stream) as destination:
        if not settings.statistics:
            _write(FORMATS[settings.output_format], report, destination)
        elif settings.output_format == "json":
            from opus_migrate.reports.json_array import write_statistics

            write_statistics(report, destination)
        else:
            _write("statistics", report, destination)
    has_summary = settings.output_format in FORMATS_WITH_SUMMARY and not settings.statistics
    if not settings.quiet and (settings.output_file or not has_summary):
        from opus_migrate.reports.concise import write_summary

        write_summary(report, sys.stderr)


def exit_status(findings: Iterable[Finding], settings: Settings, has_patch: bool = False) -> int:
    failing = SEVERITIES[: SEVERITIES.index(settings.fail_on) + 1]
    failed = has_patch or any(finding.severity in failing for finding in findings)
    return int(failed and not settings.exit_zero)


def _write(module: str, report: Report, stream: TextIO) -> None:
    import_module(f"opus_migrate.reports.{module}").write(report, stream)
