"""Replaces a forced tool with `auto`, a sentence that asks for it, and a check that it came."""

import ast
import re
from contextlib import suppress

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.imports import import_name
from opus_migrate.codemods.missing_call import always_forces, check_for_call, choices, forces
from opus_migrate.codemods.prompts import Sentence, instruct
from opus_migrate.codemods.slots import slot_of
from opus_migrate.codemods.strict_schema import make_strict
from opus_migrate.codemods.style import SELF, Code, is_pure, one_line, operand
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.signatures import signature
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.libraries.library import Respelling
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Value
from opus_migrate.rules.changes import AskForTool

ONE_CALL = "disable_parallel_tool_use"
FIRST_TURN = re.compile(r"[\w.]+ == 0|not [\w.]*(step|turn|i)|[\w.]*first\w*")
ANY_TOOL = Sentence("Always respond by calling one of the tools.")


def ask_for_tool(fields: Fields, change: AskForTool) -> None:
    request, choice = fields.request, change.choice
    through = [
        (other, value)
        for other in fields.sharing.requests(choice.node)
        for value in choices(other)
        if other.is_checked and value.node is choice.node
    ]
    forced = [(other, value) for other, value in through if forces(other, value)]
    sentence, condition = _sentence(fields, choice, forced), ""
    arm = _forcing_arm(request, choice)
    if arm and sentence and fields.owns(choice.site):
        condition = _replace_arm(fields, choice, arm)
    elif arm or len(forced) < len(through) or sentence is None:
        condition, sentence = _when_forced(fields, choice, through, forced)
        slot = slot_of(choice.site)
        fields.vary(slot, slot.key, _auto(request, choice), condition)
    else:
        is_passed_in = any(isinstance(hop.node, ast.arg) for hop in choice.trail())
        if is_passed_in and fields.owns(choice.site) and fields.owns(choice.origin):
            fields.editor.set(choice.origin, _auto(request, choice))
        else:
            fields.replace(choice, _auto(request, choice))
    if all(other.call.operation == "count_tokens" for other, _ in through):
        return
    same = {other for other, _ in forced}
    if request.call.loops and FIRST_TURN.fullmatch(condition):
        # A system prompt that changed after the first turn would spoil that turn's thinking.
        opening = sentence._replace(text=sentence.text.replace("Always respond", "Start"))
        instruct(fields, opening, lambda other: other.site == request.site)
    else:
        instruct(fields, sentence, lambda r: r in same and always_forces(r), choice, condition)
    make_strict(fields, request.library.forced_name(request, choice))
    with suppress(Unfixable):
        check_for_call(fields, choice, sentence, condition)


def _auto(request: Request, choice: Value) -> object:
    auto = request.library.auto_choice
    if not (isinstance(auto, dict) and (limits := request.child(choice, ONE_CALL))):
        return auto
    is_known = isinstance(limits[0].literal, bool)
    return auto | {ONE_CALL: limits[0].literal if is_known else Code(one_line(limits[0].site))}


def _forcing_arm(request: Request, choice: Value) -> Site | None:
    """The arm that forces, in `forced if test else free` as the choice or as its type."""
    kinds = [kind for kind in request.child(choice, "type") if kind.literal in ("any", "tool")]
    for value in (choice, *kinds):
        node = value.node
        is_own = value is choice or choice.origin == choice.site
        if is_own and isinstance(node, ast.IfExp) and is_pure(node.test) and value.via:
            other = node.orelse if value.via.node is node.body else node.body
            if not re.search(r"""["'](any|tool|required)["']""", value.site.at(other).code):
                return value.via.site
    return None


def _replace_arm(fields: Fields, choice: Value, arm: Site) -> str:
    """Make that arm `auto`, and give the test under which it was taken."""
    both, auto = arm.parent, _auto(fields.request, choice)
    assert isinstance(both, ast.IfExp)
    new = auto if both is choice.node else "auto"
    other = both.orelse if arm.node is both.body else both.body
    fields.editor.set(arm.outer if ast.unparse(other) == repr(new) else arm, new)
    test = arm.at(both.test)
    code = one_line(test) if isinstance(both.test, ast.Compare) else operand(test)
    return code if arm.node is both.body else f"not {operand(test)}"


def _sentence(
    fields: Fields, choice: Value, forced: list[tuple[Request, Value]]
) -> Sentence | None:
    """One sentence that is right for every request through this slot, if there is one."""
    names = [name for r, value in forced for name in r.library.forced_name(r, value)]
    if not names:
        return ANY_TOOL
    if any(kind.literal == "any" for r, value in forced for kind in r.child(value, "type")):
        return None
    literals, sites = {name.literal for name in names}, {name.site for name in names}
    name, site, scope = literals.pop(), sites.pop(), choice.site.scope
    is_fixed = isinstance(name, str) and not literals
    in_scope = not sites and site.scope is scope and is_pure(site.node) and "\\" not in site.code
    parameters = set() if isinstance(scope, ast.Module) else {a.arg for a, _ in signature(scope)}
    # If the name comes from a parameter, the next caller may give another.
    if in_scope and (not is_fixed or site.names & parameters - {"self"}):
        return Sentence(f"Always respond by calling the {SELF} tool.", one_line(site))
    if is_fixed:
        return Sentence(f"Always respond by calling the {name} tool.")
    is_only_tool = all(len(request.tools) == 1 for request, _ in forced)
    return Sentence("Always respond by calling the tool.") if is_only_tool else None


def _when_forced(
    fields: Fields,
    choice: Value,
    through: list[tuple[Request, Value]],
    forced: list[tuple[Request, Value]],
) -> tuple[str, Sentence]:
    """A test of the choice at run time, for a call that is only sometimes forced."""
    style, node, code = fields.editor.style(choice.site), choice.node, operand(choice.site)
    found = {kind.literal for r, value in forced for kind in r.child(value, "type")}
    kinds, sentence = sorted(found & {"any", "tool"}), _sentence(fields, choice, forced)
    if sentence is None and kinds == ["tool"]:
        sentence = Sentence(f"Always respond by calling the {SELF} tool.", f'{code}["name"]')
    elif sentence is None:
        name = f'{code}.get("name", "right")'
        sentence = Sentence(f"Always respond by calling the {SELF} tool.", name)
    if fields.request.library.auto_choice != {"type": "auto"} or not is_pure(node) or not kinds:
        raise Unfixable('use "auto" where the tool is forced, and ask for the call in the prompt')
    wanted = (
        f"== {style.literal(kinds[0])}" if len(kinds) == 1 else f"in {style.literal(tuple(kinds))}"
    )
    test = f"{code}[{style.literal('type')}] {wanted}"
    is_unset = (not request.child(value, "type") for request, value in through)
    return f"{code} and {test}" if not isinstance(node, ast.BoolOp) and any(
        is_unset
    ) else test, sentence


def respell(fields: Fields, change: Respelling) -> None:
    """A library's own way to stop forcing a tool."""
    site, editor, node = change.site, fields.editor, change.site.node
    if not fields.owns(site):
        raise Unfixable("another model shares this call: upgrade the library, or split the call")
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
