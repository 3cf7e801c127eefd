"""Each case is sound, which is checked without opus-migrate."""

import re
from pathlib import Path

from .case import CASES, Case, for_each
from .outcomes import baseline, difference, migration_fault, to_target
from .trial import Trial


@for_each([case for case in CASES if case.kind != "leave"])
def test_case_is_sound(case: Case, tmp_path: Path) -> None:
    """It runs on its old model, and a bare ID swap breaks it if and only if it lists a rule."""
    trial = Trial(case, tmp_path)
    before = baseline(trial)
    gated = "stale-model-gate" in case.words("rules")
    after = trial.run_edited(_swap_but_not_in_gates if gated else to_target)
    fault = difference(before, after) or migration_fault(case, before, after)
    if case.words("rules") and not case.lines("swap"):
        assert fault, "a bare swap passes, so running this case proves nothing about its rules"
    else:
        assert not fault


def _swap_but_not_in_gates(data: bytes) -> bytes:
    return re.sub(rb"(?i)model(: str)? ?=[^=].*", lambda line: to_target(line[0]), data)
