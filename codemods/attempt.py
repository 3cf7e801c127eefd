"""One try at a migration: edit in memory, stage by stage, analysing the result each time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from opus_migrate.codemods import registry
from opus_migrate.codemods.cleanup import remove_dead_code
from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.other_models import leaves_others_alone
from opus_migrate.codemods.ruff_guard import keep_formatted, new_undefined_names
from opus_migrate.codemods.sharing import Sharing
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.codemods.version_names import rename_constants
from opus_migrate.codemods.wrapping import wrap_long_lines
from opus_migrate.lint.files.source import Edit, Site, Source, Unreadable
from opus_migrate.lint.models import OPUS_ID, ROLLBACK, ModelId, parse_id
from opus_migrate.lint.project import Project
from opus_migrate.rules.analysis import Analysis
from opus_migrate.rules.engine import Progress, analyse_project
from opus_migrate.rules.rule import Finding
from opus_migrate.rules.suppression import Comments, takes_comments

MAX_ROUNDS = 24
MAX_CLEANUPS = 16
TODO = "# TODO(opus-migrate):"
IdKey = tuple[Path, int]
Topic = tuple[str, Path]  # A rule, in a file.


class IdKeys:
    """Names a model ID by its file and its rank there, which edits around it do not change."""

    def __init__(self, project: Project, old_only: bool) -> None:
        self._target, self._old_only = project.target, old_only
        self._offsets: dict[Source, list[int]] = {}

    def __call__(self, site: Site) -> IdKey:
        source = site.source
        if source not in self._offsets:
            self._offsets[source] = [
                match.start()
                for match in OPUS_ID.finditer(source.text)
                if not self._old_only
                or ((found := parse_id(match[0])) and found.is_before(self._target))
            ]
        return source.path, bisect_left(self._offsets[source], site.start)


def topic(finding: Finding) -> Topic:
    return finding.rule.name, finding.span.source.path


class Attempt:
    def __init__(self, before: Analysis, held: set[IdKey], progress: Progress) -> None:
        self.original = self.project = before.program.project
        self.held, self.progress = held, progress
        self.key = IdKeys(self.project, old_only=True)
        self.files: dict[str, bytes] = {}
        self.id_files: set[str] = set()
        self.fixed: list[Finding] = []
        self.notes: dict[str, None] = {}
        self.obstacles: dict[Topic, str] = {}
        self.analysis = self._analyse() if held else before
        # For each old ID that must stay, the findings that say why.
        self.blocked: dict[IdKey, list[Finding]] = {}
        self.refused_files: dict[Path, list[str]] = {}  # With the undefined names that they gained.

    def _analyse(self) -> Analysis:
        return analyse_project(
            self.project, self.progress, lambda site: self.key(site) in self.held
        )

    def _commit(self, editor: Editor) -> bool:
        files = {
            str(source.path): source.rewrite(edits) for source, edits in editor.edits().items()
        }
        return self._update(files)

    def _update(self, files: dict[str, bytes]) -> bool:
        files = {path: data for path, data in files.items() if data != self.project.read(path)}
        self.files, self.project = self.files | files, self.project.changed(files)
        return bool(files)

    def _wanted(self) -> list[Finding]:
        unsafe = self.project.options.unsafe_fixes
        return [f for f in self.analysis.findings if f.fixable and (unsafe or f.severity != "note")]

    def run(self) -> None:
        self._fix_requests()
        for group in self.analysis.groups:
            left = [
                f for f in group.findings if f.holds and registry.stage_of(f) != registry.ID_STAGE
            ]
            self._block(group.ids, left)
        if self.project.options.unsafe_fixes:
            self._mark_open_spots()
        if not self.blocked:
            self._swap_ids()

    def _block(self, ids: Iterable[Site], findings: list[Finding]) -> None:
        self.blocked.update({self.key(site): findings for site in ids if findings})

    def _fix_requests(self) -> None:
        stuck: set[Topic] = set()
        refused: set[tuple[Topic, str]] = set()
        for _ in range(MAX_ROUNDS):
            wanted = [
                f for f in self._wanted() if topic(f) not in stuck and _identity(f) not in refused
            ]
            stage = min(map(registry.stage_of, wanted), default=registry.ID_STAGE)
            if stage == registry.ID_STAGE:
                return
            editor, state = Editor(self.project), (self.project, self.files, self.analysis)
            findings = [finding for finding in wanted if registry.stage_of(finding) == stage]
            try:
                outcomes = registry.apply(editor, Sharing(self.analysis.program), findings)
                changed = self._commit(editor)
            except (Unfixable, Unreadable) as obstacle:
                outcomes, changed = dict.fromkeys(findings, str(obstacle)), False
            made = [finding for finding, obstacle in outcomes.items() if obstacle is None]
            for finding, reason in outcomes.items():
                if reason:
                    refused.add(_identity(finding))
                    self.obstacles[topic(finding)] = reason
            if not changed:
                refused.update(map(_identity, findings))
                continue
            self.analysis = self._analyse()
            if useless := self._without_effect(made, state[2], stage):
                stuck |= useless
                self.project, self.files, self.analysis = state
                continue
            self.fixed += made
            self.notes |= editor.notes

    def _without_effect(self, made: list[Finding], before: Analysis, stage: int) -> set[Topic]:
        """Edits that broke a file, lost an ID, reached another model, or left as many faults."""
        broken = self.project.unreadable.keys() & self.files.keys()
        if broken:
            touched = [
                f for f in made if any(str(s.source.path) in broken for s in (f.span, *f.related))
            ]
            return set(map(topic, touched or made))
        after = self.analysis.program
        if len(after.by_id) < len(before.program.by_id) or not leaves_others_alone(
            before.program, after
        ):
            return set(map(topic, made))
        old, new = (
            Counter(topic(f) for f in a.findings for _ in f.faults) for a in (before, self.analysis)
        )
        places = [Counter(map(topic, a.findings)) for a in (before, self.analysis)]
        found = {t for t in map(topic, made) if new[t] >= old[t] and places[1][t] >= places[0][t]}
        left = {(topic(f), f.span.text) for f in self.analysis.findings}
        # A mended gate can lead to another, and a raised limit to the cap on it.
        raised = {
            topic(f)
            for f in made
            if f.rule.name == "small-max-tokens" and (topic(f), f.span.text) not in left
        }
        return found - raised if stage else set()

    def _mark_open_spots(self) -> None:
        """With unsafe fixes, what would hold a group is marked, and the group goes ahead."""
        open_spots = {finding: None for findings in self.blocked.values() for finding in findings}
        edits: dict[Source, dict[Edit, None]] = {}
        for finding in open_spots:
            source = finding.span.source
            if takes_comments(source) and self.project.is_given(source) and source.tree.body:
                comments, line = Comments(source), source.line_at(finding.span.start)
                while line > 1 and not comments.takes_comment(line - 1):
                    line -= 1
                text, start = source.line(line), source.line_starts[line - 1]
                advice = " ".join((self.obstacles.get(topic(finding)) or finding.fix or "").split())
                comment = f"{TODO} {finding.rule.name}: {advice}"
                if comment not in source.text[max(start - 2000, 0) : start].rpartition("\n\n")[2]:
                    indent = text[: len(text) - len(text.lstrip())]
                    edits.setdefault(source, {})[
                        Edit(start, start, indent + comment + source.newline)
                    ] = None
        self.blocked = {}
        if self._update(
            {str(source.path): source.rewrite(list(found)) for source, found in edits.items()}
        ):
            self.analysis = self._analyse()

    def _swap_ids(self) -> None:
        analysis, editor = self.analysis, Editor(self.project)
        swaps = [f for f in self._wanted() if registry.stage_of(f) == registry.ID_STAGE]
        outcomes = registry.apply(editor, Sharing(analysis.program), swaps)
        self.obstacles.update({topic(f): reason for f, reason in outcomes.items() if reason})
        for group in analysis.groups:
            ids = [finding for finding in group.findings if finding.rule.name == "old-model-id"]
            if not self._can_stay_behind(group.ids.values()):
                self._block(
                    group.ids, [finding for finding in ids if outcomes.get(finding, "") is not None]
                )
        if self.blocked:
            return
        rank = IdKeys(self.project, old_only=False)
        groups = {rank(site): group for group in analysis.groups for site in group.ids}
        self.fixed += outcomes
        self.notes |= editor.notes
        self.id_files = {str(finding.span.source.path) for finding in outcomes}
        self._commit(editor)
        if not self.files:
            return
        self._tidy()
        self.analysis = analyse_project(self.project, self.progress)
        for finding in self.analysis.findings if not self.project.options.unsafe_fixes else ():
            is_new = finding.holds and finding.rule.name != "old-model-id"
            for site in finding.model_ids if is_new else ():
                if rank(site) in groups:
                    self._block(groups[rank(site)].ids, [finding])

    def _can_stay_behind(self, ids: Iterable[ModelId]) -> bool:
        """With the ID not selected, the rewrites may still be made if its model accepts them."""
        select = self.project.options.select
        is_selected = select is None or "old-model-id" in select
        return not is_selected and all(found.model.id == ROLLBACK for found in ids)

    def _tidy(self) -> None:
        for _ in range(MAX_CLEANUPS):
            editor = Editor(self.project)
            remove_dead_code(editor, self.original, list(self.files))
            if not self._commit(editor):
                break
        for path in sorted(self.id_files):
            editor = Editor(self.project)
            rename_constants(editor, self.original.source(path), self.project.source(path))
            self._commit(editor)
        pairs = {Path(path): (self.original.read(path), data) for path, data in self.files.items()}
        formatted = keep_formatted(pairs)
        self._update({str(path): data for path, data in formatted.items()})
        editor = Editor(self.project)
        unformatted = [str(path) for path in pairs if path not in formatted]
        wrap_long_lines(editor, self.original, unformatted)
        self._commit(editor)
        self.refused_files = new_undefined_names(
            {p: (pairs[p][0], self.files[str(p)]) for p in pairs}
        )


def _identity(finding: Finding) -> tuple[Topic, str]:
    """Follows a finding through edits elsewhere in its file."""
    return topic(finding), "\0".join(span.text for span in (finding.span, *finding.related))
