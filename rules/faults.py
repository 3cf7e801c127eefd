"""Builds the faults that most rules report."""

import ast

from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Value
from opus_migrate.rules.changes import Change
from opus_migrate.rules.rule import Fault

SENT_HERE = "it is sent here"


def entry_span(site: Site, label: str = "") -> Span:
    """A value together with its keyword or key."""
    span, parent = site.span(label), site.parent
    if isinstance(parent, ast.keyword):
        return site.at(parent).span(label)
    if isinstance(parent, ast.Dict) and site.node in parent.values and site.source.is_python:
        key = parent.keys[parent.values.index(site.node)]
        return span._replace(start=site.source.bounds(key)[0]) if key else span
    return span


def call_span(site: Site, label: str = "") -> Span:
    """The last line of a call's callee: the arguments would bury the point."""
    span = site.at(getattr(site.node, "func", site.node)).span(label)
    line = site.source.line_at(span.end if isinstance(site.node, ast.Call) else span.start)
    text, start = site.source.line(line), site.source.line_starts[line - 1]
    indent = len(text) - len(text.lstrip())
    return span._replace(
        start=max(span.start, start + indent), end=min(span.end, start + len(text))
    )


def at_value(
    request: Request, value: Value, message: str, label: str, fix: str, change: Change | None
) -> Fault:
    """A fault at the place where a value was written, however far that is from the call."""
    origin = value.origin
    related = () if origin == value.site else (entry_span(value.site, SENT_HERE),)
    return Fault(entry_span(origin, label), message, request, fix, change, related)


def rejected(request: Request, value: Value, label: str, fix: str, change: Change | None) -> Fault:
    fault = at_value(request, value, rejection(request), label, fix, change)
    return fault if request.library.certain else fault._replace(severity="warning")


def rejection(request: Request) -> str:
    verb = "rejects" if request.library.certain else "is likely to reject"
    return f"{request.judged_as.title} {verb} this request with a 400"
