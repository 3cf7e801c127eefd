"""Removes the parameters and attributes that the other edits left with no use."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from opus_migrate.codemods.editor import Conflict, Editor
from opus_migrate.codemods.mentions import OutOfReach, is_public, mentions, spelled
from opus_migrate.codemods.style import is_pure
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.files.source import Function, Site, Source, Span
from opus_migrate.lint.tracer import decorators
from opus_migrate.lint.tracer.units import is_test

COMPUTED_NAME = r"""getattr\([^,]+,\s*(?![\s"'])|getattr\([^,]+,\s*"[^"]*"\s*[+%]|globals\(\)"""


def _functions(source: Source) -> dict[tuple[object, ...], Function]:
    found = (node for node in ast.walk(source.tree) if isinstance(node, Function))
    return {tuple(filter(None, map(spelled, (f, *source.ancestors(f))))): f for f in found}


def _reads(function: Function) -> set[str]:
    return {n.id for part in function.body for n in ast.walk(part) if isinstance(n, ast.Name)}


def remove_dead_parameters(editor: Editor, before: Source, now: Source) -> None:
    originals = _functions(before)
    for name, function in _functions(now).items():
        lost = _reads(originals.get(name, function)) - _reads(function) - {"self", "cls"}
        for parameter, default in signature(function) if lost else ():
            with suppress(OutOfReach, Unfixable, Conflict), editor.transaction():
                if parameter.arg in lost:
                    _remove_parameter(editor, Site(now, parameter), function, default)
                    break  # One at a time: the next pass takes the next.


def _remove_parameter(
    editor: Editor, parameter: Site, function: Function, default: ast.AST | None
) -> None:
    home, applied = parameter.at(function), decorators.names(function)
    if function.args.posonlyargs or {*applied} - {"staticmethod", "classmethod"}:
        raise OutOfReach
    is_bound = isinstance(home.parent, ast.ClassDef) and "staticmethod" not in applied
    positional = function.args.args[is_bound:]
    name = str(getattr(parameter.node, "arg", ""))
    index = next((i for i, other in enumerate(positional) if other is parameter.node), None)
    called = home.outer if function.name == "__init__" else home
    may_override = called is home and _has_base(home.parent)
    if may_override or re.search(r"\b(locals|cls|type\(self\)|__class__)\(", called.code):
        raise OutOfReach
    for site, call in _calls(editor, called):
        if any(isinstance(a, ast.Starred) for a in call.args) or not all(
            keyword.arg for keyword in call.keywords
        ):
            raise OutOfReach
        given = [keyword.value for keyword in call.keywords if keyword.arg == name]
        for value in given or (call.args[index : index + 1] if index is not None else []):
            if not is_pure(value) or not _surely_calls(site, call, called):
                raise OutOfReach
            editor.remove(site.at(value))
    editor.replace_span(_declaration(parameter, function, default), "")
    for span in _documentation(home, function, name):
        editor.replace_span(span, "")


def _has_base(owner: ast.AST | None) -> bool:
    return any(spelled(base) not in ("ABC", "object") for base in getattr(owner, "bases", ()))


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
    is_dispatched = any(re.search(COMPUTED_NAME, site.source.text) for site in sites)
    if not has_user or is_dispatched or is_public(project, name, sites):
        raise OutOfReach
    return found


def _is_annotation(site: Site) -> bool:
    nodes = (site.node, *site.source.ancestors(site.node))
    fields = (getattr(node, key, None) for node in nodes for key in ("annotation", "returns"))
    return any(field in nodes for field in fields)


def _surely_calls(site: Site, call: ast.Call, called: Site) -> bool:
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
    if isinstance(owner := called.parent, ast.ClassDef) and isinstance(call.func, ast.Attribute):
        return is_own or _is_always_a(site.at(call.func.value), owner.name)
    return is_own or callee == f"{module}.{name}"


def _is_always_a(holder: Site, class_name: str) -> bool:
    """Whether this is the class, or a variable that its file only ever sets to an instance."""

    def is_instance(node: ast.AST | None) -> bool:
        return node is not None and spelled(getattr(node, "func", node)) == class_name

    everything = holder.at(holder.source.tree)
    stores = (s for s in everything.find(type(holder.node)) if s.is_store and s.code == holder.code)
    given = [getattr(store.parent, "value", None) for store in stores]
    given += [
        a.annotation
        for a in ast.walk(everything.node)
        if isinstance(a, ast.arg) and a.arg == holder.code
    ]
    return is_instance(holder.node) or (bool(given) and all(map(is_instance, given)))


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
        is_plain = is_plain and len(target.at(statement).block) > 1
        if not (is_plain and value and is_pure(value) and spelled(target.scope) == "__init__"):
            continue
        with suppress(OutOfReach, Unfixable, Conflict), editor.transaction():
            sites = list(mentions(editor.project, name))
            is_listed = re.search(rf"vars\(|__dict__|{COMPUTED_NAME}", source.text)
            is_read = is_listed or any(map(_reads_attribute, sites))
            owner = target.at(target.scope).parent  # A base class may read the attribute.
            if not (is_read or _has_base(owner) or is_public(editor.project, name, [])):
                editor.delete(target.at(statement))


def _reads_attribute(site: Site) -> bool:
    if isinstance(site.node, ast.Constant):  # Anything but a dictionary's key may name it.
        keys = getattr(site.parent, "keys", [getattr(site.parent, "slice", None)])
        return site.node not in keys
    is_plain_store = site.is_store and not isinstance(site.parent, ast.AugAssign)
    is_option = site.code.startswith("args.")
    return isinstance(site.node, ast.Attribute) and not is_plain_store and not is_option
