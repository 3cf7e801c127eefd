"""Runs the rules on a project, and sorts what they find into findings and groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from opus_migrate.lint.files.listing import matches
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.options import Options
from opus_migrate.lint.program import Program
from opus_migrate.lint.project import Project
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.explorer import explore
from opus_migrate.rules.analysis import Analysis, Group, Tally
from opus_migrate.rules.catalog import RULES
from opus_migrate.rules.faults import SENT_HERE, call_span
from opus_migrate.rules.opm001_old_model_id import RULE as OLD_MODEL_ID
from opus_migrate.rules.rule import SEVERITIES, Fault, Finding, Rule
from opus_migrate.rules.suppression import Suppressions

Progress = Callable[[str], None] | None


def analyse(options: Options, progress: Progress = None) -> Analysis:
    return analyse_project(Project(options), progress)


def analyse_project(
    project: Project, progress: Progress = None, stays: Callable[[Site], bool] = lambda site: False
) -> Analysis:
    """`stays` names the model IDs that are to be treated as pinned."""
    options, suppressions = project.options, Suppressions()

    def is_ignored(rule: Rule, spans: Iterable[Span]) -> bool:
        return rule.name in options.ignore or any(
            suppressions.covers(rule, span)
            or any(
                rule.name in names and matches(span.source.path, [glob], options.root)
                for glob, names in options.per_file_ignores
            )
            for span in spans
        )

    def is_pinned(site: Site) -> bool:
        return is_ignored(OLD_MODEL_ID, [site.span()]) or stays(site)

    program = Program(project, explore(project, progress), is_pinned, suppressions.used)
    findings: list[Finding] = []
    for rule in RULES:
        by_place = defaultdict(list)
        for fault in rule.check(program):
            sent = [span for span in fault.related if span.label == SENT_HERE]
            if not is_ignored(rule, [fault.span, *sent]):
                by_place[fault.span.source.path, fault.span.start, fault.span.end].append(fault)
        findings += (_finding(rule, faults) for faults in by_place.values())
    findings.sort(key=lambda f: (SEVERITIES.index(f.severity), f.span.source.path, f.span.start))
    shown = tuple(
        finding
        for finding in findings
        if (options.select is None or finding.rule.name in options.select)
        and any(
            map(project.is_given, {finding.span.source, *(s.source for s in finding.model_ids)})
        )
    )
    groups = _groups(program, findings)
    return Analysis(program, project.target, shown, groups, _tally(program), _count_files(project))


def _finding(rule: Rule, faults: list[Fault]) -> Finding:
    first = min(
        faults, key=lambda f: (SEVERITIES.index(f.severity or rule.severity), bool(f.change))
    )
    requests = [fault.request for fault in faults if fault.request]
    ids = dict.fromkeys(request.id_site for request in requests if request.id_site)
    related = [
        *(span for fault in faults for span in fault.related),
        *(call_span(request.site, "the request") for request in requests),
        *(site.span("the model comes from here") for site in ids),
    ]
    others = tuple(span for span in dict.fromkeys(related) if span[:3] != first.span[:3])
    severity = first.severity or rule.severity
    return Finding(
        rule, severity, first.message, first.span, others, first.fix, tuple(faults), frozenset(ids)
    )


def _groups(program: Program, findings: list[Finding]) -> tuple[Group, ...]:
    old = {site: rs for site, rs in program.by_id.items() if rs[0].status == "old"}
    by_call = defaultdict(list)
    for site, requests in old.items():
        for request in requests:
            by_call[request.site].append(site)
    by_id = defaultdict(list)
    for index, finding in enumerate(findings):
        for site in finding.model_ids:
            by_id[site].append(index)
    groups, seen = [], set()
    for start in sorted(old, key=lambda site: (site.source.path, site.start)):
        if start in seen:
            continue
        members = [start]
        seen.add(start)
        for site in members:  # Grows as IDs that share a call are found.
            for request in old[site]:
                fresh = [other for other in by_call.pop(request.site, ()) if other not in seen]
                members += dict.fromkeys(fresh)
                seen.update(fresh)
        ids = {site: model_id for site in members if (model_id := old[site][0].model_id)}
        calls = dict.fromkeys(
            call_span(r.site) for site in members for r in old[site] if r.is_counted
        )
        indexes = sorted({index for site in members for index in by_id[site]})
        groups.append(Group(ids, tuple(calls), tuple(findings[index] for index in indexes)))
    return tuple(groups)


def _tally(program: Program) -> Tally:
    def spans(*statuses: str) -> tuple[Span, ...]:
        found = (r for r in program.requests if _status(r) in statuses and _is_given(program, r))
        return tuple(
            dict.fromkeys(call_span(request.site) for request in found if request.is_counted)
        )

    handed_off = (h.site for h in program.lost_handoffs if program.project.is_given(h.site.source))
    unresolved = spans("unresolved") + tuple(dict.fromkeys(map(call_span, handed_off)))
    return Tally(spans("old"), spans("current"), spans("other", "pinned"), unresolved)


def _status(request: Request) -> str:
    is_another_vendor = request.status == "unresolved" and not request.library.counted
    return "other" if is_another_vendor else request.status


def _is_given(program: Program, request: Request) -> bool:
    places = (request.site, request.id_site or request.site)
    return any(program.project.is_given(place.source) for place in places)


def _count_files(project: Project) -> int:
    kinds = (".py", ".ipynb", ".yaml", ".yml", ".toml", ".json", ".env")
    parsed = {str(source.path) for source in project.parsed}
    return sum(path.endswith(kinds) or path in parsed for path in project.given)
