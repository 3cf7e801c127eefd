"""`opus-migrate check`."""

import sys
from argparse import Namespace

from opus_migrate.errors import CommandError
from opus_migrate.output import exit_status, publish
from opus_migrate.reports.report import Report
from opus_migrate.rules.engine import analyse
from opus_migrate.settings import load_settings
from opus_migrate.streams import progress_line


def run(arguments: Namespace) -> int:
    settings = load_settings(arguments)
    if arguments.add_ignore and settings.options.overlay:
        raise CommandError("--add-ignore changes files, so it cannot read standard input")
    with progress_line(settings.quiet) as progress:
        analysis = analyse(settings.options, progress)
    if arguments.add_ignore:
        from opus_migrate.add_ignore import add_ignore_comments

        analysis = add_ignore_comments(analysis, settings)
    report = Report(
        analysis, analysis.findings, settings.options.root, settings.show_notes, settings.quiet
    )
    publish(report, settings, sys.stdout)
    return exit_status(analysis.findings, settings)
