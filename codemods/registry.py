"""Which codemod makes each change, and in what order."""

from collections.abc import Callable, Iterable
from typing import Any

from opus_migrate.codemods import (
    computer,
    deltas,
    forced_tool,
    gates,
    history,
    limits,
    progress,
    readers,
    small_changes,
    thinking,
)
from opus_migrate.codemods.branching import write_branches
from opus_migrate.codemods.editor import Conflict, Editor
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.nested_settings import write_copies
from opus_migrate.codemods.overrides import write_overrides
from opus_migrate.codemods.sharing import Sharing
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.libraries.library import Ignored, Respelling
from opus_migrate.rules import changes
from opus_migrate.rules.rule import Finding

# The project is analysed again after each stage, because one stage can expose faults for the next.
STAGES: tuple[dict[type, Callable[[Fields, Any], None]], ...] = (
    {changes.ExtendGate: gates.extend_gate},
    {changes.AskForTool: forced_tool.ask_for_tool},
    {
        changes.ReplaceThinking: thinking.replace_thinking,
        changes.DropField: small_changes.drop_field,
        changes.RaiseLimit: limits.raise_limit,
        changes.RenewTool: small_changes.renew_tool,
        changes.DropBeta: small_changes.drop_beta,
        changes.MoveFormat: small_changes.move_format,
        changes.PickByType: readers.pick_by_type,
        changes.SkipOtherDeltas: deltas.skip_other_deltas,
        changes.ReplaceIndexTest: deltas.replace_index_test,
        changes.UseTextProperty: readers.use_text_property,
        Respelling: forced_tool.respell,
        Ignored: thinking.replace_setting,
    },
    {changes.ReplayThinking: history.replay_thinking, changes.DropPrefill: history.drop_prefill},
    {changes.UseToolset: computer.use_toolset, changes.KeepTools: history.keep_tools},
    {changes.ShowProgress: progress.show_progress},
    {changes.ExtendThinking: thinking.extend_thinking},
    {changes.SwapModel: small_changes.swap_model},
)
CODEMODS = {kind: codemod for stage in STAGES for kind, codemod in stage.items()}
ID_STAGE = len(STAGES) - 1


def stage_of(finding: Finding) -> int:
    kind = type(finding.faults[0].change)
    return next((number for number, stage in enumerate(STAGES) if kind in stage), ID_STAGE - 1)


def apply(
    editor: Editor, sharing: Sharing, findings: Iterable[Finding]
) -> dict[Finding, str | None]:
    """Make each finding's changes. The result has None for success, else what a person must do.

    A finding that is left out of it clashed with another, and can be tried again afterwards.
    """
    outcomes: dict[Finding, str | None] = {}
    for finding in findings:
        done = False
        try:
            with editor.transaction():
                for fault in finding.faults:
                    try:
                        with editor.transaction():
                            if isinstance(fault.change, changes.DeleteText):
                                editor.replace_span(fault.change.span, "")
                            elif fault.request:
                                CODEMODS[type(fault.change)](
                                    Fields(editor, sharing, fault.request), fault.change
                                )
                        done = True
                    except Conflict:
                        continue
        except Unfixable as obstacle:
            outcomes[finding] = str(obstacle)
        else:
            outcomes.update({finding: None} if done else {})
    write_copies(editor)
    write_branches(editor)
    write_overrides(editor)
    return outcomes
