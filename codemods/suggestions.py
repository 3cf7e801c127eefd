"""Each finding's own edits, for the report formats that carry them."""

from opus_migrate.codemods.editor import Conflict, Editor
from opus_migrate.codemods.registry import ID_STAGE, apply, stage_of
from opus_migrate.codemods.sharing import Sharing
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Edit, Source
from opus_migrate.rules.analysis import Analysis
from opus_migrate.rules.rule import Finding


def suggest(analysis: Analysis) -> dict[Finding, dict[Source, list[Edit]]]:
    program, found = analysis.program, {}
    sharing = Sharing(program)
    # A new ID alone would leave the rest of its group broken.
    unready = {
        site
        for group in analysis.groups
        if any(finding.holds and finding.rule.name != "old-model-id" for finding in group.findings)
        for site in group.ids
    }
    for finding in analysis.findings:
        if not finding.fixable or finding.severity == "note":
            continue
        if stage_of(finding) == ID_STAGE and finding.model_ids & unready:
            continue
        editor = Editor(program.project)
        try:
            if apply(editor, sharing, [finding]) == {finding: None}:
                found[finding] = editor.edits()
        except (Unfixable, Conflict):
            continue
    return found
