"""Times opus-migrate beside ruff and ast-grep. Exits with 1 if a target is missed."""

import argparse
import os
import platform
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import trees
from benchmarks.measure import Result, run_once, summarise
from benchmarks.parts import Part, all_parts
from benchmarks.table import describe

PART_NAMES = tuple(all_parts([], Path()))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--part", action="append", choices=PART_NAMES, help="run only this part; may be repeated")
    add("--runs", type=int, default=5, help="runs of each command (default: 5)")
    add("--timeout", type=float, default=120, help="seconds for each run (default: 120)")
    add("--command", help="how to start the product (default: the one beside this Python)")
    add(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir(), "opus-migrate-benchmarks"),
        help="where the trees are kept (default: %(default)s)",
    )
    add("--build-only", action="store_true", help="build the trees and time nothing")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    beside = Path(sys.executable).with_name("opus-migrate")
    program, *rest = shlex.split(options.command or "") or [str(beside)]
    if not (found := shutil.which(program)):
        parser.error(f"cannot find {program}: install the project, or give --command")
    options.command = [os.path.abspath(found), *rest]  # It is started inside each tree.
    options.cache = options.cache.resolve()
    return options


def time_part(part: Part, folders: dict[str, Path], runs: int, limit: float) -> dict[str, Result]:
    results: dict[str, list[Result]] = {job.label: [] for job in part.jobs}
    # The commands take turns, so that other load on the machine falls on all of them.
    for _ in range(runs):
        for job in part.jobs:
            if any(result.failure for result in results[job.label]):
                continue
            try:
                results[job.label].append(run_once(job.command, folders[job.tree], limit))
            finally:
                if job.writes:
                    trees.restore(folders[job.tree])
    return {label: summarise(same) for label, same in results.items()}


def size(folder: Path) -> str:
    sizes = [
        path.stat().st_size for suffix in ("py", "ipynb") for path in folder.rglob(f"*.{suffix}")
    ]
    return f"{folder}: {len(sizes):,} Python files and notebooks, {sum(sizes) / 1e6:.1f} MB"


def main() -> int:
    options = parse_arguments()
    parts = all_parts(options.command, trees.tools(options.cache))
    chosen = [parts[name] for name in options.part or PART_NAMES]
    print(f"Python {platform.python_version()}, {platform.platform()}, {os.cpu_count()} cores")
    folders = {}
    for name in dict.fromkeys(job.tree for part in chosen for job in part.jobs):
        folders[name] = trees.tree(options.cache, name)
        trees.restore(folders[name])
        print(size(folders[name]), flush=True)
    missed = False
    for part in () if options.build_only else chosen:
        print(f"\n{part.title}", flush=True)
        lines, is_met = describe(part, time_part(part, folders, options.runs, options.timeout))
        print(*lines, sep="\n", flush=True)
        missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
