"""The commands and their flags. A flag that is not given is None, so that config can fill it."""

from argparse import (
    ArgumentParser,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from opus_migrate import __version__
from opus_migrate.config import CHOICES
from opus_migrate.errors import CommandError, unknown

COMMANDS = {
    "check": "Report what would break or misbehave on the target model",
    "fix": "Migrate the code, and say what is held back and why",
    "rule": "Explain a rule, or list them all",
}
EXIT_STATUS = """\
exit status:
  0  no error or warning is left
  1  some are left, or --diff printed a patch
  2  bad usage, bad config, a missing path or a failed write"""


class _Parser(ArgumentParser):
    def format_help(self) -> str:
        self.formatter_class = RawDescriptionHelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message} (see `{self.prog} --help`)")

    def parse_strictly(self, argv: Sequence[str]) -> Namespace:
        """Allow flags between paths, and name the nearest flag to a mistyped one."""
        arguments, extra = self.parse_known_args(argv)
        flags_ended = False
        for word in extra:
            if word == "--" and not flags_ended:
                flags_ended = True
                continue
            if word.startswith("-") and word != "-" and not flags_ended:
                self.error(unknown("flag", word.partition("=")[0], self._option_string_actions))
            if "paths" not in arguments:
                self.error(f"unexpected argument `{word}`")
            arguments.paths.append(word)
        return arguments


def parse_arguments(argv: Sequence[str]) -> Namespace:
    # Only the parser of the chosen command is built: argparse is a visible part of a small run.
    if not argv or argv[0] not in COMMANDS:
        _answer_without_command(argv)
    command = argv[0]
    parser = _Parser(
        prog=f"opus-migrate {command}",
        usage="%(prog)s [NAME]" if command == "rule" else "%(prog)s [OPTIONS] [PATH ...]",
        description=COMMANDS[command] + ".",
        epilog=None if command == "rule" else EXIT_STATUS,
        # Argparse makes a formatter for each flag, and imports shutil to find one a width.
        formatter_class=partial(RawDescriptionHelpFormatter, width=80),
        allow_abbrev=False,
    )
    parser.set_defaults(command=command)
    if command == "rule":
        parser.add_argument("name", nargs="?", metavar="NAME", help="a rule's name or code")
    else:
        _add_run_flags(parser, command)
        _add_selection_flags(parser)
        _add_output_flags(parser)
        _add_config_flags(parser)
    return parser.parse_strictly(argv[1:])


def _answer_without_command(argv: Sequence[str]) -> NoReturn:
    commands = "\n".join(f"  {name:<7}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser(
        prog="opus-migrate",
        usage="%(prog)s COMMAND [OPTIONS]",
        description=f"Move Python code from Claude Opus 5 to Opus 5.5.\n\ncommands:\n{commands}",
        epilog="`opus-migrate COMMAND --help` lists a command's options.",
    )
    parser.add_argument("-V", "--version", action="version", version=f"%(prog)s {__version__}")
    if argv and not argv[0].startswith("-"):
        parser.error(unknown("command", argv[0], COMMANDS))
    parser.parse_known_args(argv)  # Answers --help and --version.
    parser.error(f"give a command first: {', '.join(COMMANDS)}")


def _add_run_flags(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="files and folders to report on and change (default: .); others are still read",
    )
    if command == "fix":
        add("--diff", action="store_true", help="write nothing; print a patch for `git apply`")
        add(
            "--unsafe-fixes",
            action=BooleanOptionalAction,
            help="also migrate held groups, leaving TODO comments, and reword prompts",
        )
    else:
        add("--add-ignore", action="store_true", help="add an ignore comment for each finding")
    add("--target", metavar="ID", help=f"the model to move to: {_listed('target')}")
    add("--assume-model", metavar="ID", help="the model of requests whose model cannot be traced")
    add(
        "--min-max-tokens",
        type=int,
        metavar="N",
        help="the lowest max_tokens that small-max-tokens accepts (default: 4096)",
    )


def _add_selection_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("rules and files").add_argument
    for flag, metavar, text in (
        ("--select", "RULES", "only these rules: names, codes or prefixes such as OPM1"),
        ("--ignore", "RULES", "not these rules; this also releases what they hold back"),
        ("--exclude", "GLOBS", "leave these paths out, in place of the config's list"),
        ("--extend-exclude", "GLOBS", "leave these paths out as well"),
    ):
        add(flag, action="extend", type=_comma_separated, metavar=metavar, help=text)
    add(
        "--force-exclude",
        action=BooleanOptionalAction,
        help="leave excluded paths out even when they are named",
    )
    add("--stdin-filename", metavar="PATH", help="read this file's text from standard input")


def _add_output_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--output-format", metavar="FORMAT", help=_listed("output-format"))
    add("-o", "--output-file", type=Path, metavar="FILE", help="write the findings to this file")
    add("--report", type=Path, metavar="FILE", help="also write a pull request description")
    add("--show-notes", action=BooleanOptionalAction, help="show advice as well as faults")
    add("--statistics", action="store_true", help="count the findings of each rule")
    add("-q", "--quiet", action="store_true", help="print findings and nothing else")
    add("--fail-on", metavar="LEVEL", help=f"the mildest finding that fails: {_listed('fail-on')}")
    add("-e", "--exit-zero", action="store_true", help="exit with 0 whatever is found")


def _add_config_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("config").add_argument
    add(
        "--config",
        action="append",
        default=[],
        metavar="FILE",
        help='a TOML file to use, or one setting such as "show-notes = true"',
    )
    add("--isolated", action="store_true", help="read no config file")


def _listed(key: str) -> str:
    default, *others = CHOICES[key]
    return ", ".join([f"{default} (default)", *others])


def _comma_separated(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]
