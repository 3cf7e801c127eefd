"""The migration's pull request description. From `check`, it tells what `fix` would do."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

from opus_migrate.lint.files.source import Span
from opus_migrate.lint.models import BY_ID, MODELS, ROLLBACK, Model
from opus_migrate.reports.markup import code, prose
from opus_migrate.reports.outcome import behaviour_notes, edits_left_out_of_patch
from opus_migrate.reports.report import Report, by_rule, headline, with_advice
from opus_migrate.reports.summary import conditions, verdict_lines
from opus_migrate.reports.text import count, first_few
from opus_migrate.rules.analysis import Group
from opus_migrate.rules.rule import Finding

ROLLBACK_MODEL = BY_ID[ROLLBACK]
MOST_PLACES = 10
MOST_REPEATS = 25  # GitHub cuts a description off at 65,536 characters.


class Plan(NamedTuple):
    """What happens to each group: known after `fix`, and forecast by `check`."""

    moving: Sequence[Group]
    held: Sequence[Group]
    tasks: list[tuple[Finding, str]]
    fixed: list[Finding]
    notes: Sequence[str]


def write(report: Report, stream: TextIO) -> None:
    plan, target = _plan(report), report.analysis.target
    is_done = report.migration is not None and not report.is_preview
    sections = {
        "Model IDs": _model_table(plan, report, "migrated" if is_done else "ready"),
        "What a person must do": _tasks(plan, report),
        f"What `fix` {'changed' if is_done else 'changes'}": _changes(plan, report),
        "Other findings": _other_findings(plan, report),
        "What behaves or costs differently": _differences(plan, target),
        "How to roll back": _rollback(plan, report),
    }
    blocks = [f"## Migrate to Claude {target.title}", *map(prose, verdict_lines(report))]
    for title, lines in sections.items():
        if lines:
            blocks += [f"### {title}", "\n".join(lines)]
    print("\n\n".join(blocks), file=stream)


def _plan(report: Report) -> Plan:
    if migration := report.migration:
        return Plan(
            moving=migration.migrated,
            held=[hold.group for hold in migration.held],
            tasks=[reason for hold in migration.held for reason in hold.reasons],
            fixed=list(migration.fixed),
            notes=behaviour_notes(migration),
        )
    given = set(report.analysis.tally.to_migrate)
    groups = [group for group in report.analysis.groups if not given.isdisjoint(group.requests)]
    held = [group for group in groups if group.blockers]
    waiting = {finding for group in held for finding in group.findings}
    return Plan(
        moving=[group for group in groups if not group.blockers],
        held=held,
        tasks=[(f, f.fix or headline(f)) for group in held for f in group.blockers],
        fixed=[f for f in report.shown if f.fixable and f.severity != "note" and f not in waiting],
        notes=conditions(report.analysis),
    )


def _model_table(plan: Plan, report: Report, moved: str) -> list[str]:
    rows = []
    for groups, status in ((plan.held, "**held**"), (plan.moving, moved)):
        for group in groups:
            moves = dict.fromkeys(
                f"{code(old.text)} to {code(old.moved_to(report.analysis.target))}"
                for old in group.ids.values()
            )
            written = _places((site.span() for site in group.ids), report)
            rows.append((", ".join(moves), written, _places(group.requests, report), status))
    return _table(("Model ID", "Written at", "Requests", "Status"), rows)


def _tasks(plan: Plan, report: Report) -> list[str]:
    tasks = [
        f"{_places([finding.span], report)} ({_link(finding)}): {prose(task)}"
        for finding, task in plan.tasks
    ]
    tasks += [f"Not in the patch: {prose(edit)}" for edit in edits_left_out_of_patch(report)]
    lines = [f"- [ ] {task}" for task in dict.fromkeys(tasks)]
    if plan.tasks:
        lines += ["", "Then run `opus-migrate fix`. Until then, held IDs stay on their old model."]
    return lines


def _changes(plan: Plan, report: Report) -> list[str]:
    lines = []
    for same in by_rule([f for f in plan.fixed if f.rule.name != "old-model-id"]):
        lines.append(_rule_item(same))
        spans: dict[str, list[Span]] = {}
        for finding in same:
            spans.setdefault(finding.fix or headline(finding), []).append(finding.span)
        lines += _sublist([f"{_places(spans[fix], report)}: {prose(fix)}" for fix in spans])
    return lines


def _other_findings(plan: Plan, report: Report) -> list[str]:
    told = [finding for finding, _ in plan.tasks] + ([] if report.migration else plan.fixed)

    def key(finding: Finding) -> tuple[str, str]:
        return finding.rule.code, _places([finding.span], report)

    keys = set(map(key, told))
    lines = []
    for same in by_rule([f for f in report.shown if key(f) not in keys]):
        lines.append(_rule_item(same))
        lines += _sublist([f"{_places([f.span], report)}: {prose(with_advice(f))}" for f in same])
    return lines


def _differences(plan: Plan, target: Model) -> list[str]:
    lines = [f"- {prose(note)}" for note in plan.notes]
    old = _old_models([*plan.moving, *plan.held])
    if not old:
        return lines
    rows = [
        (model.title, *(f"${price:.2f}" for price in model.prices), model.default_effort or "none")
        for model in (*old, target)
    ]
    prices = ("Input", "Output", "Cache write (5 min)", "Cache write (1 h)", "Cache read")
    caption = "Prices are for a million tokens. Thinking is always on, and counts as output."
    table = _table(("Model", *prices, "Default effort"), rows)
    return [*lines, *([""] if lines else []), *table, "", caption]


def _rollback(plan: Plan, report: Report) -> list[str]:
    if not plan.moving:
        return []
    places = _places((site.span() for group in plan.moving for site in group.ids), report)
    text = (
        f"Change the model ID to {code(ROLLBACK_MODEL.id)}, in your platform's spelling, at "
        f"{places}. Nothing else needs to change: every rewritten request and reader also works "
        f"on {ROLLBACK_MODEL.title}."
    )
    if older := [model.title for model in _old_models(plan.moving) if model != ROLLBACK_MODEL]:
        text += f" To go back to {' or '.join(older)}, revert the whole change."
    return [text]


def _old_models(groups: Iterable[Group]) -> list[Model]:
    used = {model_id.model for group in groups for model_id in group.ids.values()}
    return [model for model in MODELS if model in used]


def _link(finding: Finding) -> str:
    return f"[{finding.rule.name}]({finding.rule.source})"


def _rule_item(same: list[Finding]) -> str:
    total = count(len(same), same[0].severity)
    return f"- **{_link(same[0])}** ({total}): {prose(same[0].rule.summary)}"


def _sublist(items: list[str]) -> list[str]:
    more = [f"and {len(items) - MOST_REPEATS:,} more"] if len(items) > MOST_REPEATS else []
    return [f"  - {item}" for item in (*items[:MOST_REPEATS], *more)]


def _places(spans: Iterable[Span], report: Report) -> str:
    places = (f"{report.repository_path(span.source.path)}:{report.row(span)}" for span in spans)
    return first_few([code(text) for text in dict.fromkeys(places)], MOST_PLACES)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    if not rows:
        return []
    # A bar ends a cell even inside a code span.
    cells = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells)]
