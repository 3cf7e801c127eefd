"""Each program does the same after `fix` as it did before."""

from pathlib import Path

import pytest

from .case import CASES, Case, for_each
from .judge import judge
from .trial import Failed, Trial


@for_each(CASES)
def test_migration(case: Case, tmp_path: Path) -> None:
    trial = Trial(case, tmp_path)
    try:
        judge(trial)
    except Failed as failure:
        story = [str(failure), f"{case.name}: {case.lines('why')[0]}", *trial.evidence]
        raise pytest.fail.Exception("\n\n".join(story), pytrace=False) from None
