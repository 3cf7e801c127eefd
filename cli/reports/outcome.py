"""How `fix` ends: what changed, what is held and why, and what now behaves differently."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.reports.report import Report
from opus_migrate.reports.summary import conditions
from opus_migrate.reports.text import count, first_few, shown_path

if TYPE_CHECKING:
    from opus_migrate.codemods.migration import Migration
    from opus_migrate.lint.files.source import Span
    from opus_migrate.rules.analysis import Group

MOST_ITEMS = 10


class Section(NamedTuple):
    title: str
    style: str
    items: list[tuple[int, str]]  # Each with its depth.


def outcome(report: Report) -> list[Section]:
    if (migration := report.migration) is None:
        return []
    notes = [(0, note) for note in behaviour_notes(migration)]
    sections = (
        _changes(migration, report),
        _holds(migration, report),
        Section("Before you ship:", "cyan", notes),
    )
    return [section for section in sections if section.items]


def behaviour_notes(migration: Migration) -> list[str]:
    return list(dict.fromkeys([*migration.notes, *conditions(migration.after)]))


def edits_left_out_of_patch(report: Report) -> list[str]:
    """What to change in files that no patch may show. Nothing of them but model IDs is quoted."""
    if report.migration is None or not report.is_preview:
        return []
    new_ids = {
        (site.source.path, site.span().location.row): model_id.moved_to(report.analysis.target)
        for group in report.migration.migrated
        for site, model_id in group.ids.items()
    }
    return [
        f"at {shown_path(change.path)}:{row}, "
        + (
            f"set the model to {new_ids[change.path, row]}"
            if (change.path, row) in new_ids
            else "make the change that `opus-migrate check` names, or run `opus-migrate fix`"
        )
        for change in report.migration.files
        for row in change.secret_rows
    ]


def _changes(migration: Migration, report: Report) -> Section:
    files = [shown_path(change.path) for change in migration.files]
    verb = "Would change" if report.is_preview else "Changed"
    title = f"{verb} {count(len(files), 'file')} ({first_few(files)}):"
    target = migration.after.target
    moves: dict[str, list[Group]] = {}
    for group in migration.migrated:
        pairs = (f"{old.text} -> {old.moved_to(target)}" for old in group.ids.values())
        moves.setdefault(", ".join(dict.fromkeys(pairs)), []).append(group)
    items = [(0, f"{move} {_reach(groups, report)}") for move, groups in moves.items()]
    fixed = Counter((finding.rule.code, finding.rule.name) for finding in migration.fixed)
    items += [
        (0, f"{code} {name} in {count(number, 'place')}")
        for (code, name), number in sorted(fixed.items())
        if name != "old-model-id"
    ]
    return Section(title, "green", items if files else [])


def _holds(migration: Migration, report: Report) -> Section:
    items = []
    for hold in migration.held[:MOST_ITEMS]:
        ids = ", ".join(dict.fromkeys(model_id.text for model_id in hold.group.ids.values()))
        items.append((0, f"{ids} {_reach([hold.group], report)}"))
        tasks: dict[str, list[Span]] = {}
        for finding, task in hold.reasons:
            tasks.setdefault(f"{finding.rule.name}: {task}", []).append(finding.span)
        items += [(1, f"{_places(tasks[task], report)} {task}") for task in [*tasks][:MOST_ITEMS]]
        items += _rest(len(tasks), depth=1)
    items += _rest(len(migration.held), depth=0)
    return Section("Held on the old model until you do this:", "yellow", items)


def _rest(total: int, depth: int) -> list[tuple[int, str]]:
    more = total - MOST_ITEMS
    return [(depth, f"and {more:,} more (--report FILE lists them)")] if more > 0 else []


def _reach(groups: list[Group], report: Report) -> str:
    places = _places([site.span() for group in groups for site in group.ids], report)
    requests = sum(len(group.requests) for group in groups)
    return f"for {count(requests, 'request')} ({places})"


def _places(spans: list[Span], report: Report) -> str:
    places = (f"{shown_path(span.source.path)}:{report.row(span)}" for span in spans)
    return first_few(list(dict.fromkeys(places)))
