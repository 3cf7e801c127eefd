"""Makes a tool call that is no longer forced fail clearly when it does not come."""

import ast
from itertools import islice

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.prompts import Sentence
from opus_migrate.codemods.slots import slot_of
from opus_migrate.codemods.style import SELF, indentation, starts_line
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import ABSENT, Value, Values

CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda, ast.JoinedStr)


def choices(request: Request) -> Values:
    """Every alternative of `tool_choice`, its absence included."""
    routes = request.library.routes.get("tool_choice", ())
    route = next((route for route in routes if request.at(route)), routes[0] if routes else ("",))
    found = [entry for h in request.at(route[:-1]) for entry in request.entries(h, route[-1])]
    return found or [request.root.holding(ABSENT)]


def forces(request: Request, choice: Value) -> bool:
    return choice.thing is not ABSENT and bool(request.library.is_forced(request, choice))


def always_forces(request: Request) -> bool:
    return all(forces(request, choice) for choice in choices(request))


def check_for_call(fields: Fields, choice: Value, sentence: Sentence, condition: str) -> None:
    """Raise if the model answers in text. A refusal or a cut-off reply goes on as it did."""
    request, editor = fields.request, fields.editor

    def check(place: Site, test: str | None) -> list[str]:
        """The lines that do so, if they can stand here."""
        style, slot = editor.style(place.at(place.statement)), slot_of(choice.site)
        in_scope, tests = place.scope is choice.site.scope, [style.quoted(test or "")]
        is_always = all(map(always_forces, fields.sharing.requests(place.node)))
        if (condition and in_scope) or not is_always:
            holder = slot.holder or _spread_name(request, slot.container)
            is_set = f"{style.literal(slot.key)} in {holder}" if holder else ""
            tests.insert(0, (condition or is_set) if in_scope else "")
        what = sentence.text.partition("calling ")[2].rstrip(".")
        what = "the tool" if sentence.expression and not in_scope else what
        message = Sentence(
            f"Claude answered without calling {what}", sentence.expression * (SELF in what)
        )
        error = f"{style.step}raise RuntimeError({message.code(style)})"
        return [f"if {' and '.join(tests)}:", error] if all(tests) else []

    for use in request.uses("bind"):
        statement = use.site.at(use.site.statement)
        lines = check(use.site, request.library.no_call_test(use.detail, use.part))
        if lines and isinstance(statement.node, ast.Assign | ast.AnnAssign):
            if not _raises_when_missing(statement):
                editor.insert_after(statement, lines)
            return
    for use in request.uses("read"):
        made = (hop.site for hop in use.value.trail() if isinstance(hop.node, ast.Call | ast.Await))
        for reply in filter(_can_go_first, islice(made, 1)):
            name = editor.name(reply, reply.node, "response", "reply")
            if lines := check(reply, request.library.no_call_test(name, use.part)):
                _name_reply(fields, reply, name, lines)
                return
    editor.notes[f"Check that the reader of {fields.place} notices a missing tool call."] = None


def _spread_name(request: Request, container: Site) -> str:
    """The variable that this dictionary is put in, if the call spreads it."""
    spreads = [k.value for k in getattr(request.site.node, "keywords", ()) if k.arg is None]
    targets = getattr(container.statement, "targets", ())
    return next(iter({ast.unparse(n) for n in spreads} & {ast.unparse(n) for n in targets}), "")


def _can_go_first(reply: Site) -> bool:
    """Whether a call is made exactly once each time that its statement runs."""
    statement, inner = reply.at(reply.statement), reply.node
    for node in reply.source.ancestors(reply.node):
        if node is statement.node:
            break
        first = getattr(node, "generators", [inner])[0]
        if isinstance(node, CONDITIONAL) or inner is not first or inner in getattr(node, "ifs", ()):
            return False
        inner = node
    is_simple = isinstance(statement.node, ast.Return | ast.Assign | ast.AnnAssign | ast.Expr)
    return is_simple and starts_line(statement)


def _name_reply(fields: Fields, reply: Site, name: str, lines: list[str]) -> None:
    """Give the call a statement of its own, followed by these lines."""
    source, start = reply.source, reply.at(reply.statement).start
    before, gap = source.text[start : reply.start], source.newline + indentation(source, start)
    if "\n" in source.text[reply.start : reply.at(getattr(reply.node, "func", reply.node)).end]:
        opening, closing = "(", ")"  # A chain over several lines needs brackets of its own.
    else:
        opening = closing = ""
    fields.editor.replace_span(Span(source, start, reply.start), f"{name} = {opening}")
    after = gap.join([closing, *lines, before + name])
    fields.editor.replace_span(Span(source, reply.end, reply.end), after)


def _raises_when_missing(statement: Site) -> bool:
    """Whether the rest of the function has a `raise` for a call that it did not find."""
    scope = statement.scope
    for site in () if isinstance(scope, ast.Module) else statement.at(scope).find(ast.Raise):
        test = site.at(site.parent.test).code if isinstance(site.parent, ast.If) else ""
        is_about_call = any(word in test for word in ("tool", "call", "block"))
        if site.start > statement.start and (site.parent is scope or is_about_call):
            return True
    return False
