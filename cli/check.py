"""`opus-migrate check`."""

import sys
from argparse import Namespace

from opus_migrate.errors import CommandError
from opus_migrate.output import exit_status, publish
from opus_migrate.reports.report import Report
from opus_migrate.reports.text import count
from opus_migrate.rules.analysis import Analysis
from opus_migrate.rules.engine import analyse
from opus_migrate.settings import Settings, load_settings
from opus_migrate.streams import progress_line, say


def run(arguments: Namespace) -> int:
    settings = load_settings(arguments)
    if arguments.add_ignore and settings.options.overlay:
        raise CommandError("--add-ignore changes files, so it cannot read standard input")
    with progress_line(settings.quiet) as progress:
        analysis = analyse(settings.options, progress)
    if arguments.add_ignore:
        analysis = _add_ignore_comments(analysis, settings)
    report = Report(
        analysis, analysis.findings, settings.options.root, settings.show_notes, settings.quiet
    )
    publish(report, settings, sys.stdout)
    return exit_status(analysis.findings, settings)


def _add_ignore_comments(analysis: Analysis, settings: Settings) -> Analysis:
    """Silence what would be shown, and return what is left: JSON, for one, takes no comments."""
    from opus_migrate.codemods.migration import FileChange
    from opus_migrate.codemods.writing import WriteError, write_files
    from opus_migrate.rules.suppression import ignore_edits

    shown = [
        finding
        for finding in analysis.findings
        if settings.show_notes or finding.severity != "note"
    ]
    edits = {
        source: comments
        for source, comments in ignore_edits(shown).items()
        if any(map(source.path.is_relative_to, settings.options.paths))
    }
    changes = tuple(
        FileChange(source.path, source.data, source.rewrite(comments), has_model_id=False)
        for source, comments in edits.items()
    )
    try:
        write_files(changes)
    except WriteError as error:
        raise CommandError(str(error)) from error
    if not settings.quiet:
        added = sum(map(len, edits.values()))
        say(f"Added {count(added, 'ignore comment')} to {count(len(edits), 'file')}.")
    with progress_line(settings.quiet) as progress:
        return analyse(settings.options, progress) if edits else analysis
