"""Replaces a forced tool with `auto`, a sentence that asks for it, and a check that it came."""

import ast
from contextlib import suppress

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.imports import import_name
from opus_migrate.codemods.prompts import Sentence, instruct
from opus_migrate.codemods.slots import slot_of
from opus_migrate.codemods.strict_schema import make_strict
from opus_migrate.codemods.style import SELF, Code, is_pure, one_line, operand
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.libraries.library import Respelling
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.parameters import signature
from opus_migrate.lint.tracer.values import ABSENT, Value, Values
from opus_migrate.rules.changes import AskForTool

ONE_CALL = "disable_parallel_tool_use"
ANY_TOOL = Sentence("Always respond by calling one of the tools.")


def _choices(request: Request) -> Values:
    """Every alternative of `tool_choice`, its absence included."""
    routes = request.library.routes.get("tool_choice", ())
    route = next((route for route in routes if request.at(route)), routes[0] if routes else ("",))
    found = [entry for h in request.at(route[:-1]) for entry in request.entries(h, route[-1])]
    return found or [request.root.holding(ABSENT)]


def _forces(request: Request, choice: Value) -> bool:
    return choice.thing is not ABSENT and bool(request.library.is_forced(request, choice))


def always_forces(request: Request) -> bool:
    return all(_forces(request, choice) for choice in _choices(request))


def ask_for_tool(fields: Fields, change: AskForTool) -> None:
    request, choice = fields.request, change.choice
    through = [
        (other, value)
        for other in fields.sharing.requests(choice.node)
        for value in _choices(other)
        if other.is_checked and value.node is choice.node
    ]
    forced = [(other, value) for other, value in through if _forces(other, value)]
    auto = request.library.auto_choice
    if isinstance(auto, dict) and (limits := request.child(choice, ONE_CALL)):
        known = isinstance(limits[0].literal, bool)
        auto = auto | {ONE_CALL: limits[0].literal if known else Code(one_line(limits[0].site))}
    is_passed_in = any(isinstance(hop.node, ast.arg) for hop in choice.trail())
    sentence = _sentence(fields, choice, forced)
    condition = ""
    if len(forced) < len(through) or sentence is None:
        condition, sentence = _when_forced(fields, choice, through, forced)
        slot = slot_of(choice.site)
        fields.vary(slot, slot.key, auto, condition)
    elif is_passed_in and fields.owns(choice.site) and fields.owns(choice.origin):
        fields.editor.set(choice.origin, auto)
    else:
        fields.replace(choice, auto)
    if all(other.call.operation == "count_tokens" for other, _ in through):
        return
    same = {other for other, _ in forced}
    instruct(
        fields, sentence, lambda other: other in same and always_forces(other), choice, condition
    )
    make_strict(fields, request.library.forced_name(request, choice))
    with suppress(Unfixable):
        _check_for_call(fields, choice, sentence, condition)


def _sentence(
    fields: Fields, choice: Value, forced: list[tuple[Request, Value]]
) -> Sentence | None:
    """One sentence that is right for every request through this slot, if there is one."""
    names = [request.library.forced_name(request, value) for request, value in forced]
    literals = {name.literal for found in names for name in found}
    if not any(names):
        return ANY_TOOL
    name = literals.pop() if all(names) and len(literals) == 1 else None
    fixed = (
        Sentence(f"Always respond by calling the {name} tool.") if isinstance(name, str) else None
    )
    sites = {name.site for found in names for name in found}
    site = sites.pop()
    in_scope = site.source is choice.source and site.scope is choice.site.scope
    scope = choice.site.scope
    parameters = (
        set() if isinstance(scope, ast.Module) else {a.arg for a, _ in signature(scope)} - {"self"}
    )
    # The next caller may name another tool.
    if fixed and not (in_scope and site.names & parameters):
        return fixed
    if all(names) and not sites and in_scope and is_pure(site.node) and "\\" not in site.code:
        return Sentence(f"Always respond by calling the {SELF} tool.", one_line(site))
    is_only_tool = all(len(request.tools) == 1 for request, _ in forced)
    return fixed or (Sentence("Always respond by calling the tool.") if is_only_tool else None)


def _when_forced(
    fields: Fields,
    choice: Value,
    through: list[tuple[Request, Value]],
    forced: list[tuple[Request, Value]],
) -> tuple[str, Sentence]:
    """A test of the choice at run time, for a call that is only sometimes forced."""
    library, style, node = fields.request.library, fields.editor.style(choice.site), choice.node
    kinds = sorted({kind.literal for r, value in forced for kind in r.child(value, "type")})
    sentence = _sentence(fields, choice, forced)
    if library.auto_choice != {"type": "auto"} or not is_pure(node) or not kinds:
        raise Unfixable('use "auto" where the tool is forced, and ask for the call in the prompt')
    code = operand(choice.site)
    if sentence is None:
        if kinds != ["tool"]:
            raise Unfixable(
                'use "auto" where the tool is forced, and ask for the call in the prompt'
            )
        sentence = Sentence(f"Always respond by calling the {SELF} tool.", f'{code}["name"]')
    if isinstance(node, ast.IfExp) and {value.origin.node for _, value in forced} in (
        {node.body},
        {node.orelse},
    ):
        test = choice.site.at(node.test)
        is_first = choice.origin.node is node.body
        return (operand(test) if is_first else f"not {operand(test)}"), sentence
    kind = f"{code}[{style.literal('type')}]"
    test_code = (
        f"{kind} == {style.literal(kinds[0])}"
        if len(kinds) == 1
        else f"{kind} in {style.literal(tuple(kinds))}"
    )
    may_be_unset = not isinstance(node, ast.BoolOp) and any(
        not r.child(v, "type") for r, v in through
    )
    return (f"{code} and {test_code}" if may_be_unset else test_code), sentence


def _check_for_call(fields: Fields, choice: Value, sentence: Sentence, condition: str) -> None:
    """Raise if the model answers in text. A refusal or a cut-off reply goes on as it did."""
    request, editor = fields.request, fields.editor
    slot = slot_of(choice.site)
    for use in request.uses("bind"):
        test = request.library.no_call_test(use.detail, use.part)
        statement = use.site.at(use.site.statement)
        if not test or not isinstance(statement.node, ast.Assign | ast.AnnAssign):
            continue
        style = editor.style(statement)
        test = style.quoted(test)
        if not all(map(always_forces, fields.sharing.requests(use.site.node))):
            if use.site.scope is not choice.site.scope:
                continue
            is_set = f"{style.literal(slot.key)} in {slot.holder}" if slot.holder else ""
            if not (condition or is_set):
                continue
            test = f"{condition or is_set} and {test}"
        if not _raises_when_missing(statement):
            name = sentence.text.partition("calling ")[2].rstrip(".")
            in_scope = use.site.scope is choice.site.scope
            what = name if not sentence.expression or in_scope else "the tool"
            message = Sentence(
                f"Claude answered without calling {what}", sentence.expression * (SELF in what)
            )
            editor.insert_after(
                statement, [f"if {test}:", f"{style.step}raise RuntimeError({message.code(style)})"]
            )
        return
    editor.notes[f"Check that the reader of {fields.place} notices a missing tool call."] = None


def _raises_when_missing(statement: Site) -> bool:
    """Whether the rest of the function has a `raise` for a call that it did not find."""
    if isinstance(statement.scope, ast.Module):
        return False
    for node in ast.walk(statement.scope):
        if isinstance(node, ast.Raise) and statement.at(node).start > statement.start:
            parent = statement.source.parents[node]
            test = ast.unparse(parent.test) if isinstance(parent, ast.If) else ""
            is_about_call = (
                any(word in test for word in ("tool", "call", "block")) and "refusal" not in test
            )
            if parent is statement.scope or is_about_call:
                return True
    return False


def respell(fields: Fields, change: Respelling) -> None:
    """A library's own way to stop forcing a tool."""
    site, editor, node = change.site, fields.editor, change.site.node
    if not fields.owns(site):
        raise Unfixable("change it yourself: another model shares this call")
    if change.keyword:
        old = [k.value for k in getattr(node, "keywords", ()) if k.arg == change.keyword]
        if old:
            editor.set(site.at(old[0]), change.value)
        else:
            editor.add(site, change.keyword, change.value)
        return
    name = import_name(editor, site, change.wrapper)
    is_forcing = isinstance(node, ast.Call) and ast.unparse(node.func).endswith(
        ("ToolStrategy", "ToolOutput")
    )
    if not is_forcing:
        editor.replace(site, f"{name}({SELF})")
    elif isinstance(node, ast.Call) and len(node.args + node.keywords) == 1:
        editor.replace(
            site, f"{name}({one_line(site.at((node.args or [node.keywords[0].value])[0]))})"
        )
    else:
        raise Unfixable(f"use `{name}` yourself: this one has options that it lacks")
