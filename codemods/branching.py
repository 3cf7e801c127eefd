"""Changes a call that other models share, by branching once on the model."""

import ast
import re
from collections import defaultdict
from itertools import takewhile
from typing import NamedTuple

from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.imports import import_name
from opus_migrate.codemods.sharing import Sharing
from opus_migrate.codemods.slots import Slot
from opus_migrate.codemods.style import (
    SELF,
    Code,
    has_own_lines,
    indentation,
    is_deferred,
    is_pure,
    one_line,
    operand,
    starts_line,
)
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import SENTINELS

REMOVED = object()
MAX_INLINE = 60  # A longer value gets an `if` statement, not a conditional expression.


class Variation(NamedTuple):
    """A key that gets another value, or none, where the condition holds."""

    slot: Slot
    condition: str
    key: str
    value: object


def model_word(sharing: Sharing, request: Request, place: Site) -> str:
    """A part of the migrating IDs that no other model here has."""
    has_other_opus = any(r.model_id and not r.is_checked for r in sharing.requests(place.node))
    return request.judged_as.id if has_other_opus else "opus"


def model_test(editor: Editor, sharing: Sharing, request: Request, place: Site) -> str:
    """Code, valid at this place, that is true of the migrating models alone."""
    sharers = set(sharing.requests(place.node))
    shared = [
        hop.site
        for hop in (request.model.trail() if place.source.is_python else ())
        if hop.source is place.source and hop.site.scope is place.scope
        if sharers <= set(sharing.requests(hop.node))
    ]
    known = next((site for site in shared if _is_known_at(site, place)), None)
    if shared and not (known and _is_plain(known)) and _can_move_up(shared[0], place):
        subject = editor.name(place, shared[0].node, "model", "model_id")
        editor.insert_before(place.at(place.statement), [f"{subject} = {one_line(shared[0])}"])
        editor.replace(shared[0], subject)
    elif known:
        subject = known.node.arg if isinstance(known.node, ast.arg) else operand(known)
    elif table := _spread_model(request, place):
        subject = f"{table}[{editor.style(place).literal('model')}]"
    else:
        raise Unfixable("give Opus a call of its own: another model shares this one")
    return f"{editor.style(place).literal(model_word(sharing, request, place))} in {subject}"


def _is_plain(expression: Site) -> bool:
    """Whether it reads well when written twice: it neither calls nor chooses."""
    return not any(
        isinstance(node, ast.Call | ast.IfExp | ast.BoolOp)
        or (isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant))
        for node in ast.walk(expression.node)
    )


def _earlier_arguments(expression: Site) -> list[ast.AST]:
    holder = (
        expression.outer.parent if isinstance(expression.parent, ast.keyword) else expression.parent
    )
    given = [*getattr(holder, "args", ()), *getattr(holder, "values", ())]
    given += [keyword.value for keyword in getattr(holder, "keywords", ())]
    return [node for node in given if expression.at(node).start < expression.start]


def _spread_model(request: Request, place: Site) -> str | None:
    """`params`, for a place in a call that gets its model through `**params`."""
    call = request.call.arguments.site
    keywords = getattr(call.node, "keywords", ()) if call.source.is_python else ()
    spreads = [call.at(keyword.value) for keyword in keywords if keyword.arg in (None, "model")]
    is_here = len(spreads) == 1 and call.statement is place.statement
    if (
        is_here
        and request.at(("model",))
        and _is_plain(spreads[0])
        and "**" in spreads[0].outer.code[:2]
    ):
        return operand(spreads[0])
    return None


def _can_move_up(expression: Site, place: Site) -> bool:
    """Whether it is worked out exactly once whenever the statement at this place runs."""
    statement = expression.statement
    around = takewhile(lambda n: n is not statement, expression.source.ancestors(expression.node))
    return (
        statement is place.statement
        and isinstance(
            statement, ast.Assign | ast.AnnAssign | ast.Return | ast.Expr | ast.With | ast.AsyncWith
        )
        and isinstance(expression.parent, ast.keyword | ast.Dict)
        and starts_line(place.at(statement))
        and not is_deferred(expression)
        and not any(isinstance(node, ast.IfExp | ast.BoolOp) for node in around)
        and len(getattr(statement, "items", ())) < 2
        and "#" not in expression.code
        and (is_pure(expression.node) or all(map(is_pure, _earlier_arguments(expression))))
    )


def _is_known_at(expression: Site, place: Site) -> bool:
    """Whether an expression has the same value at another place in its scope."""
    node = expression.node
    if isinstance(node, ast.arg):
        return node.arg not in place.source.stores(place.scope)
    if not isinstance(node, ast.expr) or isinstance(node, ast.Constant) or not is_pure(node):
        return False
    first, last = sorted((place.at(place.statement).start, expression.start))
    is_set_between = any(first <= store.start <= last for store in expression.stores())
    return expression.statement is place.statement or not is_set_between


def vary(editor: Editor, variation: Variation) -> None:
    slot = variation.slot
    if (
        not slot.value.source.is_python
        or ".setdefault(" in slot.container.code[: len(slot.holder) + 12]
    ):
        raise Unfixable("give Opus settings of its own: another model shares these")
    if slot.holder and not starts_line(slot.container):
        raise Unfixable("put this statement on a line of its own")
    editor.record(slot.value.source, ("vary", slot.container.node, variation.key), variation)


def write_branches(editor: Editor) -> None:
    """Turn all variations of one call or dictionary into a single branch."""
    grouped: dict[tuple[Site, str], list[Variation]] = defaultdict(list)
    for variation in editor.take(Variation):
        grouped[variation.slot.container, variation.condition].append(variation)
    for (container, condition), variations in grouped.items():
        new = {v.key: v.value for v in variations if v.value is not REMOVED}
        old = {v.key: v.slot for v in variations if v.key == v.slot.key}
        if variations[0].slot.holder:
            _branch_statement(editor, variations[0].slot, condition, new, bool(old))
        elif not new and len(old) == 1 and (test := _omission_test(*old.values())):
            editor.replace(test, f"{condition} or {SELF}")
        elif arms := _existing_branch(container, condition):
            _extend_branch(editor, arms, new, old)
        elif new.keys() == old.keys() and len(new) == 1 and len(str(*new.values())) <= MAX_INLINE:
            [(key, slot)] = old.items()
            value = editor.style(slot.value).literal(new[key])
            editor.replace(slot.value, f"{value} if {condition} else {operand(slot.value)}")
        else:
            _branch_entries(editor, container, condition, new, old)


def _omission_test(slot: Slot) -> Site | None:
    """The test in `NOT_GIVEN if test else value`."""
    node = slot.value.node
    if isinstance(node, ast.IfExp) and ast.unparse(node.body).rpartition(".")[2] in SENTINELS:
        return slot.value.at(node.test)
    return None


def _existing_branch(call: Site, condition: str) -> tuple[Site, Site] | None:
    """The two dictionaries of a branch on this condition, just above, that the call spreads."""
    statement = call.at(call.statement)
    spreads = [ast.unparse(k.value) for k in getattr(call.node, "keywords", ()) if k.arg is None]
    match statement.block[: statement.block.index(call.statement)]:
        case [
            *_,
            ast.If(
                test,
                [ast.Assign([ast.Name(name)], ast.Dict() as first)],
                [ast.Assign([ast.Name(same)], ast.Dict() as second)],
            ),
        ] if name == same and name in spreads and call.at(test).code == condition:
            uses = sum(other.code == name for other in call.at(call.scope).find(ast.Name))
            return None if uses > 3 or is_deferred(call) else (call.at(first), call.at(second))
    return None


def _extend_branch(
    editor: Editor, arms: tuple[Site, Site], new: dict[str, object], old: dict[str, Slot]
) -> None:
    for key, value in new.items():
        editor.add(arms[0], key, value)
    for key, slot in old.items():
        editor.add(arms[1], key, Code(one_line(slot.value)))
        editor.remove(slot.value)


def _negated(condition: str) -> str:
    return (
        f"not ({condition})" if " and " in condition else condition.replace(" in ", " not in ", 1)
    )


def _branch_statement(
    editor: Editor, slot: Slot, condition: str, new: dict[str, object], replaces: bool
) -> None:
    statement, step = slot.container, editor.style(slot.value).step
    lines = [step + slot.statement(editor, key, value, step) for key, value in new.items()]
    if not replaces:
        editor.insert_after(statement, [f"if {condition}:", *lines])
        return
    parent = statement.parent
    if (
        not lines
        and isinstance(parent, ast.If)
        and parent.body == [statement.node]
        and not parent.orelse
    ):
        test = statement.at(parent.test)
        is_or = isinstance(parent.test, ast.BoolOp | ast.IfExp)
        editor.replace(test, f"{operand(test) if is_or else test.code} and {_negated(condition)}")
        return
    head = [f"if {condition}:", *lines, "else:"] if lines else [f"if {_negated(condition)}:"]
    gap = statement.source.newline + indentation(statement.source, statement.start)
    editor.replace(statement, gap.join([*head, step + one_line(statement)]))


def _branch_entries(
    editor: Editor, container: Site, condition: str, new: dict[str, object], old: dict[str, Slot]
) -> None:
    style, statement = editor.style(container), container.at(container.statement)
    others = {key: Code(one_line(slot.value)) for key, slot in old.items()}
    repeats = isinstance(statement.node, ast.While | ast.If | ast.FunctionDef)
    if not new or is_deferred(container) or repeats or not starts_line(statement):
        choice = f"({style.literal(new)} if {condition} else {style.literal(others)})"
        editor.add(container, "**", Code(choice))
        for slot in old.values():
            editor.remove(slot.value)
        return
    name = editor.name(container, (container.node, condition), "options", "model_options")
    indent, lines = indentation(container.source, statement.start) + style.step, []
    if getattr(container.scope, "returns", None):  # A type checker reads this function.
        lines = [f"{name}: dict[str, {import_name(editor, container, 'typing.Any')}]"]
    for header, values in ((f"if {condition}:", new), ("else:", others)):
        lines += [header, f"{style.step}{name} = {style.literal(values, indent, len(name) + 3)}"]
    for slot in old.values():  # A setting's comment moves with it.
        rest = re.compile(r"[ \t]*,?([ \t]*(#[^\r\n]*))").match(
            container.source.text, slot.value.end
        )
        comment = rest if has_own_lines(slot.value) else None
        editor.remove(slot.value, comment.span(1) if comment else None)
        lines[-1:-1] = [style.step + comment[2]] if comment else []
    editor.insert_before(statement, lines)
    editor.add(container, "**", Code(name))
