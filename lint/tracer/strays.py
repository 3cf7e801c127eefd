"""Finds the readers of a reply that went somewhere the tracer could not follow.

A reply may pass through a queue, a cache or a framework. Code nearby that takes the first block
of something untraced is then taken to read it: picking by type is harmless if it does not.
"""

import ast
import re
from collections.abc import Iterator

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer import access, replies
from opus_migrate.lint.tracer.core import Tracer
from opus_migrate.lint.tracer.paths import Branch
from opus_migrate.lint.tracer.records import Frame
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.search import Importers
from opus_migrate.lint.tracer.units import is_test
from opus_migrate.lint.tracer.values import parts_in

FIRST_BLOCK = rb"""content(?:["']\])?\[0\]"""
OTHER_CONTENT = r"call_tool|read_resource|\.threads\."  # MCP's and OpenAI's.


def _lost_replies(t: Tracer) -> Iterator[Part]:
    called = {step.function for x in t.traces.values() for c in x.calls for step in c.stack[1:]}
    for trace in t.traces.values():
        returned = () if trace.unit.node in called else parts_in(trace.returns, 3)
        uses = (use for call in trace.calls if call.followed for use in call.uses)
        escaped = (
            u.part
            for u in uses
            if u.kind == "escape" and not u.detail.startswith(("print", "log", "debug", "info"))
        )
        kept = (u.part for c in trace.calls for u in c.uses if u.detail == "outlives")
        for part in (*returned, *escaped, *kept):
            content = part.shape.fields.get("content")
            if part.role == "message" and getattr(content, "picked", None):
                yield part


def _first_blocks(site: Site) -> Iterator[tuple[Site, str]]:
    for found in site.find(ast.Subscript):
        match found.node, found.parent:
            case ast.Subscript(
                value=ast.Attribute(attr="content") | ast.Subscript(slice=ast.Constant("content")),
                slice=ast.Constant(0),
            ), (ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(str(name)))):
                if name in ("text", "input", "type"):
                    yield found, name


def attach_stray_readers(t: Tracer, importers: Importers) -> None:
    project, lost = t.project, {part.call.site: part for part in _lost_replies(t)}
    traced = {use.site.node for x in t.traces.values() for call in x.calls for use in call.uses}
    parsed = [path for path in t.modules if path.endswith(".py")]
    for site, reply in lost.items():
        home = str(site.source.path)
        for path in dict.fromkeys([home, *parsed, *importers.of(importers.top(home))]):
            if not re.search(FIRST_BLOCK, project.python[path]) or (
                path != home and is_test(path, project.options.root)
            ):
                continue
            source = project.source(path)
            for pick, name in _first_blocks(Site(source, source.tree)):
                assert isinstance(pick.node, ast.Subscript)
                code = source.text if pick.scope is source.tree else source.code(pick.scope)
                is_plain = isinstance(pick.node.value, ast.Subscript)
                if pick.node in traced or re.search(OTHER_CONTENT, code):
                    continue
                reader = Part(reply.call, reply.shape)
                reader.plain = is_plain
                t.frame, t.path = Frame(source), Branch()
                [content] = replies.field(
                    t, t.value(reader, pick.node.value), "content", pick.node.value
                )
                access.optional(t, replies.element(t, content, 0, pick.node), name, pick.outer.node)
