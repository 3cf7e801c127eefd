"""`# opus-migrate: ignore[rule] reason` comments: reading them, and writing them."""

import io
import re
import tokenize
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from opus_migrate.lint.files.source import Edit, Source, Span
from opus_migrate.rules.rule import Finding, Rule

MARKER = "opus-migrate:"
COMMENT = r"#\s*opus-migrate:\s*ignore\[([^\]\n]*)\]"


class Ignore(NamedTuple):
    name: str
    span: Span


class Comments:
    """The ignore comments of one file."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def _strings(self) -> list[tuple[int, int]]:
        """Where a Python file's string literals are: a `#` in one starts no comment."""
        if not self.source.is_python:
            return []
        starts, found, opened = self.source.line_starts, [], []
        for token in tokenize.generate_tokens(io.StringIO(self.source.text, newline=None).readline):
            kind = tokenize.tok_name[token.type]
            if kind.endswith(("STRING", "STRING_START")):
                opened.append(starts[token.start[0] - 1] + token.start[1])
            if kind.endswith(("STRING", "STRING_END")):
                found.append((opened.pop(), starts[token.end[0] - 1] + token.end[1]))
        return found

    def _in_string(self, offset: int) -> bool:
        return any(start < offset < end for start, end in self._strings)

    @cached_property
    def by_line(self) -> dict[int, list[Ignore]]:
        found, source = defaultdict(list), self.source
        for match in re.finditer(COMMENT, source.text) if MARKER in source.text else ():
            if not self._in_string(match.start()):
                for name in re.finditer(r"[^\s,]+", match[1]):
                    span = Span(source, match.start(1) + name.start(), match.start(1) + name.end())
                    found[source.line_at(match.start())].append(Ignore(name[0], span))
        return found

    def line_end(self, line: int) -> int:
        return self.source.line_starts[line - 1] + len(self.source.line(line))

    def takes_comment(self, line: int) -> bool:
        return not (self._in_string(self.line_end(line)) or self.source.line(line).endswith("\\"))

    def lines(self, span: Span) -> range:
        """A span's lines, and those after it up to the first that can take a comment."""
        last = self.source.line_at(max(span.start, span.end - 1))
        while last < len(self.source.line_starts) and not self.takes_comment(last):
            last += 1
        return range(self.source.line_at(span.start), last + 1)


class Suppressions:
    def __init__(self) -> None:
        self._comments: dict[Source, Comments] = {}
        self.used: set[Span] = set()

    def of(self, source: Source) -> Comments:
        return self._comments.setdefault(source, Comments(source))

    def covers(self, rule: Rule, span: Span) -> bool:
        comments = self.of(span.source)
        lines = comments.lines(span) if comments.by_line else ()
        ignores = (ignore for line in lines for ignore in comments.by_line.get(line, ()))
        found = {ignore.span for ignore in ignores if ignore.name in (rule.name, rule.code)}
        self.used |= found
        return bool(found)


def takes_comments(source: Source) -> bool:
    return source.is_python or source.is_secret or source.path.suffix in (".yaml", ".yml", ".toml")


def ignore_edits(findings: Iterable[Finding]) -> dict[Source, list[Edit]]:
    """A comment for each finding, in every file whose format has comments."""
    suppressions = Suppressions()
    names: dict[tuple[Source, int], set[str]] = defaultdict(set)
    for finding in findings:
        source = finding.span.source
        if takes_comments(source) and source.tree.body and finding.rule.name != "unused-ignore":
            comments = suppressions.of(source)
            line = next(filter(comments.takes_comment, comments.lines(finding.span)))
            names[source, line].add(finding.rule.name)
    edits = defaultdict(list)
    for (source, line), wanted in names.items():
        comments, listed = suppressions.of(source), ", ".join(sorted(wanted))
        if existing := comments.by_line.get(line):
            edits[source].append(Edit(existing[-1].span.end, existing[-1].span.end, f", {listed}"))
        else:
            end = comments.line_end(line)
            edits[source].append(Edit(end, end, f"  # {MARKER} ignore[{listed}]"))
    return dict(edits)
