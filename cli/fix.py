"""`opus-migrate fix`, with or without `--diff`."""

import sys
from argparse import Namespace
from pathlib import Path

from opus_migrate.codemods.migration import Migration
from opus_migrate.codemods.patch import unified_diff
from opus_migrate.codemods.planner import plan
from opus_migrate.codemods.writing import WriteError, write_files
from opus_migrate.errors import CommandError
from opus_migrate.output import exit_status, publish
from opus_migrate.reports.diff import write_patch
from opus_migrate.reports.outcome import edits_left_out_of_patch
from opus_migrate.reports.report import Report
from opus_migrate.reports.rows import row_in
from opus_migrate.rules.rule import Finding
from opus_migrate.settings import load_settings
from opus_migrate.streams import progress_line, say


def run(arguments: Namespace) -> int:
    settings = load_settings(arguments)
    options = settings.options
    with progress_line(settings.quiet) as progress:
        migration = plan(options, progress)
    report = Report(
        analysis=migration.before if arguments.diff else migration.after,
        findings=_not_fixed(migration) if arguments.diff else migration.after.findings,
        root=options.root,
        show_notes=settings.show_notes,
        quiet=settings.quiet,
        migration=migration,
        is_preview=arguments.diff,
        on_disk={c.path: c.before if arguments.diff else c.after for c in migration.files},
    )
    if arguments.diff:
        _print_patch(migration, options.root)
    elif options.overlay:
        [(path, data)] = options.overlay.items()
        sys.stdout.buffer.write(report.on_disk.get(path, data))
    else:
        try:
            write_files(migration.files)
        except WriteError as error:
            raise CommandError(str(error)) from error
    publish(report, settings, sys.stderr if arguments.diff or options.overlay else sys.stdout)
    # Even with --quiet: without these edits the patch leaves the program half migrated.
    for edit in edits_left_out_of_patch(report):
        say(f"Not in the patch, whose context would show secrets: {edit}")
    has_patch = arguments.diff and bool(migration.files)
    return exit_status(migration.after.findings, settings, has_patch)


def _not_fixed(migration: Migration) -> tuple[Finding, ...]:
    """What the patch leaves, at its place in the files as they still are on disk."""
    before = {change.path: change.before for change in migration.files}
    originals: dict[tuple[str, str, Path, int], list[Finding]] = {}
    for finding in migration.before.findings:
        span = finding.span
        key = finding.rule.code, finding.severity, span.source.path, span.location.row
        originals.setdefault(key, []).append(finding)
    left = []
    for finding in migration.after.findings:
        source = finding.span.source
        row = row_in(before.get(source.path, source.data), finding.span)
        same = originals.get((finding.rule.code, finding.severity, source.path, row))
        left.append(same.pop(0) if same else finding)  # The patch can bring one to light.
    return tuple(left)


def _print_patch(migration: Migration, root: Path) -> None:
    """`git apply` refuses a path with `..`, so such a patch is spelled from the root."""
    is_local = all(change.path.is_relative_to(Path.cwd()) for change in migration.files)
    write_patch(unified_diff(migration.files, Path.cwd() if is_local else root), sys.stdout)
    if not is_local:
        say(f"Apply this patch in {root}")
