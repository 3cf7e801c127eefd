"""Compares the runs of a program on its old model and on the target."""

import json
import re

from .case import Case
from .program import Outcome
from .trial import Failed, Trial, expect

OLD_ID = re.compile(rb"claude-opus-(?:5(?![-.]\d)|4[-.]\d)(?:[-@]\d{8})?(?:-v1(?::0)?)?")
TARGET = "claude-opus-5-5"
OPENROUTER_TARGET = "anthropic/claude-opus-5.5"


def to_opus_5(data: bytes) -> bytes:
    data = data.replace(OPENROUTER_TARGET.encode(), b"anthropic/claude-opus-5")
    return data.replace(TARGET.encode(), b"claude-opus-5")


def to_target(data: bytes) -> bytes:
    target = OPENROUTER_TARGET.removeprefix("anthropic/") if b"openrouter" in data else TARGET
    return OLD_ID.sub(target.encode(), data)


def on_target(request: dict) -> bool:
    return request["model"].endswith((TARGET, OPENROUTER_TARGET))


def baseline(trial: Trial) -> Outcome:
    """The program's run before `fix`. One whose ID was already swapped is put back first."""
    before = trial.run_edited(to_opus_5)
    fault = difference(before, before)
    expect(not fault, f"BAD CASE, fails as it is: {fault}")
    expect(before.requests and before.stdout, "BAD CASE, sends or prints nothing")
    return before


def difference(before: Outcome, after: Outcome) -> str:
    if after.rejections or after.error:
        return (after.rejections or [after.error])[0]
    if after.stdout != before.stdout:
        return f"printed {after.stdout!r}, not {before.stdout!r}"
    return ""


def migration_fault(case: Case, before: Outcome, after: Outcome) -> str:
    """Why a run that printed the right thing is still not a migrated one."""
    opus = [request for request in after.requests if "opus" in request["model"]]
    others = [[r for r in o.requests if "opus" not in r["model"]] for o in (before, after)]
    if others[0] != others[1]:
        return f"a request to another model changed\nfrom {others[0]}\nto   {others[1]}"
    if not all(map(on_target, opus)):
        return f"not every Opus request goes to {TARGET}"
    for claim in case.lines("wire"):
        try:
            expect(eval(claim, {"opus": opus, "json": json}), claim)
        except (Failed, LookupError):
            return f"untrue of the requests sent: {claim}\nthe last was {opus[-1:]}"
    for text in case.lines("logs"):
        if text not in after.stderr:
            return f"logged {after.stderr!r}, without {text!r}"
    return ""
