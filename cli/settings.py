"""Merges config and flags into what one run of `check` or `fix` is to do."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from opus_migrate import config, selection
from opus_migrate.config import CHOICES, Config
from opus_migrate.errors import CommandError, unknown
from opus_migrate.lint.models import BY_ID, parse_id
from opus_migrate.lint.options import Options
from opus_migrate.paths import common_folder, existing_paths, glob_from_root, project_root
from opus_migrate.rules.rule import Severity

UNNAMED_INPUT = "stdin.py"


class Settings(NamedTuple):
    options: Options
    output_format: str
    output_file: Path | None
    report_file: Path | None
    fail_on: Severity
    show_notes: bool
    statistics: bool
    quiet: bool
    exit_zero: bool


def load_settings(arguments: Namespace) -> Settings:
    overlay = _standard_input(arguments)
    paths = tuple(overlay) or existing_paths(arguments.paths or ["."])
    folder = common_folder(paths)
    root = project_root(folder)
    layers = _layers(arguments, folder, root)
    values: Config = {key: choices[0] for key, choices in CHOICES.items()}
    values["min-max-tokens"] = Options._field_defaults["min_max_tokens"]
    for layer in layers:
        values |= layer
    selected, ignored = selection.combine(
        (layer.get("select"), layer.get("ignore", {})) for layer in layers
    )
    also_excluded = [
        glob_from_root(glob, Path.cwd(), root) for glob in arguments.extend_exclude or ()
    ]
    options = Options(
        root=root,
        paths=paths,
        target=values["target"],
        assume_model=values.get("assume-model"),
        select=None if selected is None else frozenset(selected),
        ignore=ignored,
        per_file_ignores=values.get("per-file-ignores", ()),
        exclude=(*values.get("exclude", ()), *also_excluded),
        force_exclude=values.get("force-exclude", False),
        min_max_tokens=values["min-max-tokens"],
        unsafe_fixes=values.get("unsafe-fixes", False),
        overlay=overlay,
    )
    # A run must not fail on what it hides, nor hide what was asked for by name.
    fails_on_notes = values["fail-on"] == "note"
    show_notes = fails_on_notes or values.get("show-notes", selection.asks_for_notes(selected))
    return Settings(
        options=options,
        output_format=values["output-format"],
        output_file=arguments.output_file,
        report_file=arguments.report,
        fail_on=values["fail-on"],
        show_notes=show_notes,
        statistics=arguments.statistics,
        quiet=arguments.quiet,
        exit_zero=arguments.exit_zero,
    )


def _standard_input(arguments: Namespace) -> dict[Path, bytes]:
    if arguments.stdin_filename is None and "-" not in arguments.paths:
        return {}
    if set(arguments.paths) - {"-"}:
        raise CommandError("give either paths or standard input, not both")
    return {Path(arguments.stdin_filename or UNNAMED_INPUT).resolve(): sys.stdin.buffer.read()}


def _layers(arguments: Namespace, folder: Path, root: Path) -> list[Config]:
    """The config file, each `--config "key = value"`, then the flags. Later ones win."""
    inline = [text for text in arguments.config if "=" in text and not os.path.isfile(text)]
    files = [Path(text) for text in arguments.config if text not in inline]
    if len(files) > 1 or (files and arguments.isolated):
        raise CommandError("give one --config file or --isolated, not more")
    here, layers = Path.cwd(), []
    if files:
        layers.append(_resolve(config.read(files[0]) or {}, f"{files[0]}: ", here, root))
    elif not arguments.isolated and (found := config.discover(folder)):
        path, table = found
        layers.append(_resolve(table, f"{path}: ", path.parent, root))
    for text in inline:
        layers.append(_resolve(config.parse(text, "--config"), "--config: ", here, root))
    flags = {key: getattr(arguments, key.replace("-", "_"), None) for key in config.KEYS}
    given = {key: value for key, value in flags.items() if value is not None}
    return [*layers, _resolve(given, "", here, root)]


def _resolve(table: Config, origin: str, written_in: Path, root: Path) -> Config:
    """Validate one layer, and spell its rules by name and its globs from the root."""
    layer = dict(table)
    try:
        config.validate(table)
        if "assume-model" in table:
            _reject_mistyped_opus(table["assume-model"])
        for key in table.keys() & {"select", "ignore"}:
            layer[key] = selection.pick(table[key])
        if "exclude" in table:
            layer["exclude"] = [glob_from_root(glob, written_in, root) for glob in table["exclude"]]
        if "per-file-ignores" in table:
            layer["per-file-ignores"] = tuple(
                (glob_from_root(glob, written_in, root), frozenset(selection.pick(rules)))
                for glob, rules in table["per-file-ignores"].items()
            )
    except CommandError as error:
        raise CommandError(f"{origin}{error}") from None
    return layer


def _reject_mistyped_opus(model: str) -> None:
    """It would count as another family's model, and its requests would pass unchecked."""
    if "opus" in model.lower() and parse_id(model) is None:
        raise CommandError(unknown("model", model, BY_ID))
