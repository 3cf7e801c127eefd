"""Spells one part's results, and says whether they meet its targets."""

from collections.abc import Mapping

from benchmarks.measure import Result
from benchmarks.parts import MOST_MEGABYTES, Part


def describe(part: Part, results: Mapping[str, Result]) -> tuple[list[str], bool]:
    lines = [
        f"  {label:<24}{result.seconds:9.3f} s{result.megabytes:7.0f} MB  {result.failure or ''}"
        for label, result in results.items()
    ]
    verdicts = [not result.failure for result in results.values()]
    label = part.jobs[0].label
    ours = results[label]
    for other, most in part.targets:
        if ours.failure or results[other].failure:
            lines.append(f"  {label} / {other}: not measured")
            continue
        ratio = ours.seconds / results[other].seconds
        verdicts.append(ratio <= most)
        lines.append(f"  {label} / {other}: {ratio:.2f}, at most {most:g}: {_word(verdicts[-1])}")
    if part.targets and not ours.failure:
        verdicts.append(ours.megabytes < MOST_MEGABYTES)
        lines.append(f"  peak memory under {MOST_MEGABYTES} MB: {_word(verdicts[-1])}")
    return [line.rstrip() for line in lines], all(verdicts)


def _word(is_met: bool) -> str:
    return "met" if is_met else "MISSED"
