"""`check --add-ignore`: adopt the tool first, and deal with today's findings later."""

from collections import Counter
from pathlib import Path

from opus_migrate.codemods.migration import FileChange
from opus_migrate.codemods.writing import WriteError, write_files
from opus_migrate.errors import CommandError
from opus_migrate.reports.text import count
from opus_migrate.rules.analysis import Analysis
from opus_migrate.rules.engine import analyse
from opus_migrate.rules.rule import Finding
from opus_migrate.rules.suppression import ignore_edits
from opus_migrate.settings import Settings
from opus_migrate.streams import progress_line, say


def add_ignore_comments(analysis: Analysis, settings: Settings) -> Analysis:
    """Silence what would be shown, and return what is left: JSON, for one, takes no comments."""
    added: Counter[Path] = Counter()
    # A pinned ID silences its requests, so IDs go first. Comments on those requests would
    # outlive the pin, and then let `fix` move the ID and leave the faults.
    for only_ids in (True, False):
        findings = [
            finding
            for finding in analysis.findings
            if (settings.show_notes or finding.severity != "note")
            and (finding.rule.name == "old-model-id" or not only_ids)
        ]
        if written := _write_comments(findings, analysis):
            added.update(written)
            with progress_line(settings.quiet) as progress:
                analysis = analyse(settings.options, progress)
    if not settings.quiet:
        say(f"Added {count(added.total(), 'ignore comment')} to {count(len(added), 'file')}.")
    return analysis


def _write_comments(findings: list[Finding], analysis: Analysis) -> dict[Path, int]:
    edits = {
        source: comments
        for source, comments in ignore_edits(findings).items()
        if analysis.program.project.is_given(source)
    }
    changes = [
        FileChange(source.path, source.data, source.rewrite(comments), has_model_id=False)
        for source, comments in edits.items()
    ]
    try:
        write_files(changes)
    except WriteError as error:
        raise CommandError(str(error)) from error
    return {source.path: len(comments) for source, comments in edits.items()}
