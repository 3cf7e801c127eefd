"""What `check` and `fix` must do to a case. README.md lists it in words."""

import codecs
import re
import subprocess

from .outcomes import baseline, difference, migration_fault, on_target, to_opus_5
from .program import Outcome
from .trial import Trial, expect


def judge(trial: Trial) -> None:
    case = trial.case
    _judge_findings(trial)
    paths = case.words("paths") or ["."]
    if case.kind == "leave":
        expect(trial.fix(paths) == 0, "fix exited 1 with nothing to report")
        expect(trial.files() == case.files, "fix changed a file")
        return

    before, tidy = baseline(trial), trial.tidy()
    loud = trial.run_edited(to_opus_5, refuse=True).error
    diff = trial.tool("fix", "--diff", *paths)
    expect(trial.files() == case.files, "fix --diff wrote a file")
    expect(diff.returncode == 1, "fix --diff exited 0 with work to do")
    status = trial.fix(paths)
    odd = trial.files().keys() ^ case.files.keys()
    expect(not odd, f"fix made or deleted {sorted(odd)}")
    left, _ = trial.check()
    _judge_behaviour(trial, before, left)
    expect(status == bool(left), f"fix exited {status} with {sorted(left)} left")
    refused = loud if case.words("refusal") == ["any"] else trial.run(refuse=True).error
    expect(refused or not loud, "a refusal raised before fix, and is silent now")
    expect(loud or not refused or case.forced, f"a refusal was handled before fix, now {refused}")
    expect(all(map(bool.__ge__, trial.tidy(), tidy)), "ruff was content before fix, and is not now")
    _judge_text(trial, paths, diff.stdout)


def _judge_findings(trial: Trial) -> None:
    case = trial.case
    found, everything = trial.check()
    missed = (set(case.words("rules")) - found) | (set(case.words("notes")) - everything)
    expect(not missed, f"check missed {sorted(missed)}")
    allowed = {*case.words("rules"), *case.words("may")}
    if case.kind != "leave":
        allowed.add("old-model-id")
    wrong = (found - allowed) | (everything & set(case.words("quiet")))
    expect(not wrong, f"check wrongly reported {sorted(wrong)}")


def _judge_behaviour(trial: Trial, before: Outcome, left: set[str]) -> None:
    case, after = trial.case, trial.run()
    fault = difference(before, after)
    expect(not fault, f"BROKEN by fix: {fault}")
    if case.kind == "hold" and not any(map(on_target, after.requests)):
        expect(left, "fix held the model back, but check reports nothing")
        expect(after.requests == before.requests, "fix held the model back, but changed a request")
        return
    fault = migration_fault(case, before, after)
    expect(not fault, fault)
    unexpected = left - set(case.words("may"))
    expect(not unexpected, f"check still reports {sorted(unexpected)}")
    if case.forced:
        no_call = trial.run(script=["say"])
        noticed = no_call.error or no_call.stdout == before.stdout
        expect(noticed, "a missing tool call goes unnoticed")
    fault = difference(before, trial.run_edited(to_opus_5))
    expect(not fault, f"rolled back to Opus 5: {fault}")


def _judge_text(trial: Trial, paths: list[str], patch: bytes) -> None:
    case, fixed = trial.case, trial.files()
    encoding = (case.words("saved") or ["utf-8"])[0].removesuffix("-sig")
    for text in case.lines("keep"):
        expect(any(text.encode(encoding) in data for data in fixed.values()), f"fix lost {text!r}")
    for name, data in fixed.items():
        expect(_saved_as(data) == _saved_as(case.files[name]), f"fix changed how {name} is saved")
        named = paths == ["."] or name in paths
        expect(named or data == case.files[name], f"fix wrote {name}, which it was not given")
    trial.fix(paths)
    expect(trial.files() == fixed, "a second fix changed more")
    trial.write({name: data for name, data in case.files.items() if not name.endswith(".env")})
    applied = subprocess.run(["git", "apply"], input=patch, cwd=trial.folder, capture_output=True)
    expect(trial.files() == fixed, f"git apply of fix --diff differs from fix\n{applied.stderr!r}")


def _saved_as(data: bytes) -> tuple[bool, set[bytes]]:
    return data.startswith(codecs.BOM_UTF8), set(re.findall(rb"\r?\n", data))
