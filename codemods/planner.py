"""Plans a migration: tries every group, holds those that cannot be finished, and tries again."""

from pathlib import Path

from opus_migrate.codemods.attempt import Attempt, IdKey, IdKeys, topic
from opus_migrate.codemods.migration import FileChange, Hold, Migration
from opus_migrate.codemods.notes import notes_on
from opus_migrate.lint.options import Options
from opus_migrate.lint.project import Project
from opus_migrate.rules.analysis import Analysis, Group
from opus_migrate.rules.engine import Progress, analyse_project
from opus_migrate.rules.rule import Finding

Reasons = tuple[tuple[Finding, str], ...]


def plan(options: Options, progress: Progress = None) -> Migration:
    project = Project(options)
    before = analyse_project(project, progress)
    key = IdKeys(project, old_only=True)
    groups = {key(site): group for group in before.groups for site in group.ids}
    held: dict[IdKey, Reasons] = {}
    for group in before.groups:
        # Findings behind a stale gate may go away with it, so such a group is still tried.
        has_gate = any(finding.rule.name == "stale-model-gate" for finding in group.findings)
        if group.blockers and not (has_gate or options.unsafe_fixes):
            reasons = tuple((finding, finding.fix or "") for finding in group.blockers)
            held.update({key(site): reasons for site in group.ids})
    while True:
        attempt = Attempt(before, set(held), progress)
        attempt.run()
        blocked = {
            name: _reasons(attempt, groups[name], findings)
            for name, findings in attempt.blocked.items()
            if name in groups and name not in held
        }
        blocked = blocked or _refused(attempt, groups, held)
        if not blocked:
            return _migration(before, attempt, groups, held)
        held.update({key(site): why for name, why in blocked.items() for site in groups[name].ids})


def _reasons(attempt: Attempt, group: Group, left: list[Finding]) -> Reasons:
    """The findings that were left, as they stand in the files on disk."""

    select = attempt.original.options.select
    reasons = {}
    for finding in left:
        kin = [other for other in group.findings if topic(other) == topic(finding)]
        advice = attempt.obstacles.get(topic(finding)) or finding.fix or ""
        if finding.fixable and topic(finding) not in attempt.obstacles:
            advice += " (no safe rewrite was found)"
        if select is not None and finding.rule.name not in select:
            advice = f"select {finding.rule.name} too"
        for original in (
            [other for other in kin if other.span.text == finding.span.text] or kin or [finding]
        ):
            reasons[original] = advice
    return tuple(reasons.items())


def _refused(
    attempt: Attempt, groups: dict[IdKey, Group], held: dict[IdKey, Reasons]
) -> dict[IdKey, Reasons]:
    """The groups with an edit in a file that ruff found broken afterwards."""
    found: dict[IdKey, Reasons] = {}
    for path, names in attempt.refused_files.items():
        advice = f"change it yourself: the rewrite would leave {', '.join(names)} undefined"
        for name, group in groups.items():
            own = [
                f
                for f in group.findings
                if f.fixable and any(s.source.path == path for s in (f.span, *f.related))
            ]
            if own and name not in held:
                found[name] = ((own[0], advice),)
    return found


def _migration(
    before: Analysis, attempt: Attempt, groups: dict[IdKey, Group], held: dict[IdKey, Reasons]
) -> Migration:
    project = before.program.project
    finished = not (attempt.blocked or attempt.refused_files)
    files = attempt.files if finished else {}
    changes = tuple(
        FileChange(
            Path(path),
            project.read(path),
            data,
            path in attempt.id_files,
            _secret_rows(project, path, data),
        )
        for path, data in sorted(files.items())
    )
    holds = {id(groups[name]): Hold(groups[name], reasons) for name, reasons in held.items()}
    # A group that lies wholly outside the given paths was not asked for.
    asked = [
        hold for hold in holds.values() if not set(hold.group.findings).isdisjoint(before.findings)
    ]
    swapped = bool(attempt.id_files and finished)
    migrated = tuple(group for group in before.groups if swapped and id(group) not in holds)
    fixed = tuple(attempt.fixed) if finished else ()
    notes = (*notes_on(before, attempt.project, migrated, fixed), *attempt.notes) if changes else ()
    return Migration(
        before,
        attempt.analysis if changes else before,
        changes,
        fixed,
        migrated,
        tuple(asked),
        notes,
    )


def _secret_rows(project: Project, path: str, after: bytes) -> tuple[int, ...]:
    if not project.source(path).is_secret:
        return ()
    pairs = zip(project.read(path).splitlines(), after.splitlines(), strict=False)
    return tuple(row for row, (old, new) in enumerate(pairs, 1) if old != new) or (1,)
