"""Removes the parameters and attributes that the other edits left with no use."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from opus_migrate.codemods.editor import Conflict, Editor
from opus_migrate.codemods.mentions import OutOfReach, is_public, mentions, spelled
from opus_migrate.codemods.style import is_pure
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Function, Site, Source, Span
from opus_migrate.lint.program import Program
from opus_migrate.lint.tracer import decorators
from opus_migrate.lint.tracer.parameters import signature
from opus_migrate.lint.tracer.units import is_test

Callees = set[tuple[object, str]]  # A file, and a callee there that was traced to a request.


def traced_callees(program: Program) -> Callees:
    steps = (step.site for request in program.requests for step in request.call.stack)
    return {
        (s.source.path, ast.unparse(s.node.func)) for s in steps if isinstance(s.node, ast.Call)
    }


def _functions(source: Source) -> dict[tuple[object, ...], Function]:
    found = (node for node in ast.walk(source.tree) if isinstance(node, Function))
    return {tuple(filter(None, map(spelled, (f, *source.ancestors(f))))): f for f in found}


def _reads(function: Function) -> set[str]:
    return {n.id for part in function.body for n in ast.walk(part) if isinstance(n, ast.Name)}


def remove_dead_parameters(editor: Editor, before: Source, now: Source, traced: Callees) -> None:
    originals = _functions(before)
    for name, function in _functions(now).items():
        lost = _reads(originals.get(name, function)) - _reads(function) - {"self", "cls"}
        for parameter, default in signature(function) if lost else ():
            with suppress(OutOfReach, Unfixable, Conflict), editor.transaction():
                if parameter.arg in lost:
                    _remove_parameter(editor, Site(now, parameter), function, default, traced)
                    break  # One at a time: the next pass takes the next.


def _remove_parameter(
    editor: Editor, parameter: Site, function: Function, default: ast.AST | None, traced: Callees
) -> None:
    home, applied = parameter.at(function), decorators.names(function)
    if function.args.posonlyargs or {*applied} - {"staticmethod", "classmethod"}:
        raise OutOfReach
    is_bound = isinstance(home.parent, ast.ClassDef) and "staticmethod" not in applied
    positional = function.args.args[is_bound:]
    name = str(getattr(parameter.node, "arg", ""))
    index = next((i for i, other in enumerate(positional) if other is parameter.node), None)
    called = home.outer if function.name == "__init__" else home
    if re.search(r"\b(locals|cls|type\(self\)|__class__)\(", called.code):
        raise OutOfReach
    for site, call in _calls(editor, called):
        if any(isinstance(a, ast.Starred) for a in call.args) or not all(
            keyword.arg for keyword in call.keywords
        ):
            raise OutOfReach
        given = [keyword.value for keyword in call.keywords if keyword.arg == name]
        for value in given or (call.args[index : index + 1] if index is not None else []):
            if not is_pure(value) or not _surely_calls(site, call, called, traced):
                raise OutOfReach
            editor.remove(site.at(value))
    editor.replace_span(_declaration(parameter, function, default), "")
    for span in _documentation(home, function, name):
        editor.replace_span(span, "")


def _calls(editor: Editor, called: Site) -> list[tuple[Site, ast.Call]]:
    """Every call by this name, if the name has no other use and the project is its only user."""
    project, name = editor.project, str(spelled(called.node))
    sites, found = list(mentions(project, name)), []
    for site in sites:
        if isinstance(call := site.parent, ast.Call) and call.func is site.node:
            found.append((site, call))
        elif isinstance(site.node, ast.alias) and not site.node.asname:
            continue
        elif site != called and not _is_annotation(site):
            raise OutOfReach
    has_user = any(not is_test(str(s.source.path), project.options.root) for s, _ in found)
    if not has_user or is_public(project, name, sites):
        raise OutOfReach
    return found


def _is_annotation(site: Site) -> bool:
    nodes = (site.node, *site.source.ancestors(site.node))
    fields = (getattr(node, key, None) for node in nodes for key in ("annotation", "returns"))
    return any(field in nodes for field in fields)


def _surely_calls(site: Site, call: ast.Call, called: Site, traced: Callees) -> bool:
    """Another library's function or method may have the same name."""
    callee, name = ast.unparse(call.func), spelled(called.node)
    module = called.source.path.stem
    if site.source is called.source:
        is_own = callee == name or (
            callee == f"self.{name}" and called.outer.node in site.source.ancestors(call)
        )
    else:
        imports = rf"from [\w.]*\b{module} import[\s\w,(]*\b{name}\b"
        is_own = callee == name and bool(re.search(imports, site.source.text))
    return is_own or callee == f"{module}.{name}" or (site.source.path, callee) in traced


def _declaration(parameter: Site, function: Function, default: ast.AST | None) -> Span:
    """A parameter with its comma, and with a `*` that would be left with nothing after it."""
    source, text = parameter.source, parameter.source.text
    start, end = parameter.start, parameter.at(default or parameter.node).end
    opening = parameter.at(function).start
    if function.args.kwonlyargs == [parameter.node] and not function.args.vararg:
        start = text.rindex("*", opening, start)
    after = re.compile(r"[ \t]*(,[ \t]*)?(?:(#[^\r\n]*)?(\r\n|\r|\n))?").match(text, end)
    code = text[start:end]
    if not after or code.count("(") != code.count(")"):
        raise OutOfReach
    line_start = source.line_starts[source.line_at(start) - 1]
    if after[3] and not text[line_start:start].strip():
        return Span(source, line_start, after.end())
    if after[1] and not after[3]:
        return Span(source, start, after.end())
    comma = re.search(r",\s*\Z", text[opening:start])
    return Span(source, opening + comma.start(), end) if comma else Span(source, start, after.end())


def _documentation(home: Site, function: Function, name: str) -> Iterator[Span]:
    """The docstring's entry for a parameter, with the lines that are indented under it."""
    if ast.get_docstring(function):
        docstring = home.at(function.body[0])
        head = rf"(?::(?:param|type) )?{name}(?: \([^\r\n]*?\))? ?:"
        entry = re.compile(rf"(?m)^([ \t]+){head}[^\n]*\n(?:\1[ \t]+\S[^\n]*\n)*")
        for match in entry.finditer(home.source.text, docstring.start, docstring.end):
            yield Span(home.source, *match.span())


def remove_dead_attributes(editor: Editor, source: Source, unread: set[str]) -> None:
    """Take out `self.name = ...` from a constructor, if nothing reads the attribute any more."""
    for target in Site(source, source.tree).find(ast.Attribute) if unread else ():
        statement, name = target.statement, str(spelled(target.node))
        value = getattr(statement, "value", None)
        if name not in unread or not target.is_store or target.code != f"self.{name}":
            continue
        is_plain = target.parent is statement and len(getattr(statement, "targets", [0])) == 1
        if not (is_plain and value and is_pure(value) and spelled(target.scope) == "__init__"):
            continue
        with suppress(OutOfReach, Unfixable, Conflict), editor.transaction():
            owner = target.at(target.scope).outer
            has_base = bool(getattr(owner.node, "bases", None))  # It may read the attribute.
            if not (has_base or re.search(r"vars\(|__dict__", source.text)) and not any(
                map(_reads_attribute, mentions(editor.project, name))
            ):
                editor.delete(target.at(statement))


def _reads_attribute(site: Site) -> bool:
    if isinstance(site.node, ast.Constant):
        return isinstance(site.parent, ast.Call) and "attr" in ast.unparse(site.parent.func)
    is_option = site.code.startswith("args.")
    return isinstance(site.node, ast.Attribute) and not site.is_store and not is_option
