"""Changes how a request asks for thinking."""

import ast

from opus_migrate.codemods.betas import add_beta
from opus_migrate.codemods.fields import Fields, is_literal, written_entries
from opus_migrate.codemods.imports import import_name
from opus_migrate.codemods.signatures import add_parameter, is_annotated
from opus_migrate.codemods.slots import find_slot, slot_of
from opus_migrate.codemods.style import SELF, Code, is_pure, one_line
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.libraries.library import Ignored
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Mapping, Value
from opus_migrate.rules.changes import ExtendThinking, ReplaceThinking

ADAPTIVE = {"type": "adaptive"}


def replace_thinking(fields: Fields, change: ReplaceThinking) -> None:
    request, value = fields.request, change.value
    library, mode = request.library, request.library.thinking_mode(request, value)

    def is_alike(other: Request) -> bool:
        found = [v for v in other.get("thinking") if v.node is value.node]
        return not other.is_checked or all(library.thinking_mode(other, v) == mode for v in found)

    sharers = fields.sharing.requests(value.node)
    needs_effort = (
        library.write_route(request, "effort")
        and not [effort for effort in request.efforts(value) if effort.node is not value.node]
        and any(other.call.operation != "count_tokens" for other in sharers)
    )
    is_passed_in = any(isinstance(hop.node, ast.arg) for hop in value.trail())
    is_uniform = all(map(is_alike, sharers))
    can_be_adaptive = library.write_route(request, "thinking") and isinstance(value.thing, Mapping)
    stays = change.keep_adaptive or not is_uniform or (is_passed_in and fields.owns(value.origin))
    if not (stays and can_be_adaptive):
        if not is_uniform:
            raise Unfixable("change it yourself: other requests pass another value the same way")
        if needs_effort:
            _set_effort(fields, change, instead=True)
        else:
            fields.remove(value)
        return
    _make_adaptive(fields, value, is_uniform)
    if needs_effort and is_uniform:
        _set_effort(fields, change, instead=False)
    elif needs_effort and not _set_effort_by_case(fields, change):
        _note_default_effort(fields, change.effort)


def _note_default_effort(fields: Fields, effort: str) -> None:
    fields.editor.notes[
        f"The request at {fields.place} shares its settings with others, so it runs at the default "
        f"effort. Set `{effort}` there to keep it as quick as it was."
    ] = None


def _set_effort(fields: Fields, change: ReplaceThinking, instead: bool) -> None:
    request, value = fields.request, change.value
    route = request.library.write_route(request, "effort") or ()
    holders = request.at(route[:-1], value) if len(route) == 2 else []
    slot = find_slot(value.site)
    is_earlier = holders and slot and all(h.site.start < slot.value.start for h in holders)
    if not (slot and slot.holder and is_earlier and fields.owns(slot.value)):
        fields.put("effort", change.effort, beside=value, instead=instead)
        return
    # The `output_config` is also sent when this branch is not taken, so it is extended here.
    old = Code(f"{slot.holder}[{fields.editor.style(slot.value).literal(route[0])}]")
    slot.add_beside(fields.editor, route[0], {None: old, route[1]: change.effort}, instead)


def _make_adaptive(fields: Fields, value: Value, is_uniform: bool) -> None:
    request, origin = fields.request, value.origin
    displays = request.child(value, "display")
    kept = {"display": displays[0].literal} if displays else {}
    for hop in fields.hops(value):
        if not fields.owns(hop.site) or (hop.node is value.node and hop.via and not is_uniform):
            continue
        is_plain = isinstance(origin.node, ast.Dict) or origin.code.startswith("dict(")
        kinds, budgets = request.child(value, "type"), request.child(value, "budget_tokens")
        if hop.site == origin and is_plain and len(kinds) == 1 and fields.owns(kinds[0].site):
            fields.editor.set(kinds[0].site, "adaptive")
            for budget in budgets:
                fields.check_unread(budget)
                slot_of(budget.site).remove(fields.editor)
        else:
            fields.editor.set(hop.site, ADAPTIVE | kept)
        return
    fields.replace(value, ADAPTIVE | kept)


def _set_effort_by_case(fields: Fields, change: ReplaceThinking) -> bool:
    """Where only some runs of a call turn thinking off, lower the effort for those alone."""
    request, value, editor = fields.request, change.value, fields.editor
    usual = request.judged_as.default_effort
    if change.effort == usual:
        return True
    sharers = fields.sharing.requests(value.node)
    if not fields.owns(value.site) or any(other.efforts() for other in sharers):
        return False
    trail = [hop for hop in value.trail() if hop.site.scope is value.site.scope]
    for hop in trail:
        if isinstance(hop.node, ast.arg):
            return _pass_effort(fields, change, hop)
        for arm in (hop.node, hop.site.statement):
            choice = hop.source.parents.get(arm)
            if not isinstance(choice, ast.If | ast.IfExp) or arm is choice.test:
                continue
            encloses_call = choice in value.source.ancestors(value.node)
            if (
                encloses_call
                or not is_pure(choice.test)
                or hop.source.code(choice).startswith("elif")
            ):
                continue
            is_first = arm is choice.body or (isinstance(choice, ast.If) and arm in choice.body)
            levels = (change.effort, usual) if is_first else (usual, change.effort)
            first, second = map(editor.style(value.site).literal, levels)
            test = one_line(hop.site.at(choice.test))
            fields.put("effort", Code(f"{first} if {test} else {second}"), beside=value)
            return True
    return False


def _pass_effort(fields: Fields, change: ReplaceThinking, parameter: Value) -> bool:
    """Give the wrapper an `effort` parameter, and pass it from this caller."""
    editor, function = fields.editor, parameter.site.scope
    callers = [step.site for step in fields.request.call.stack if step.function is function]
    if (
        not callers
        or not isinstance(callers[-1].node, ast.Call)
        or isinstance(function, ast.Module)
    ):
        return False
    kind = ""
    if is_annotated(parameter.site):
        levels = editor.style(parameter.site).literal(["low", "medium", "high"])
        kind = import_name(editor, parameter.site, "typing.Literal") + levels
    name = add_parameter(
        editor, parameter.site, "effort", fields.request.judged_as.default_effort, kind
    )
    editor.add(callers[-1], name, change.effort)
    fields.put("effort", name, beside=change.value)
    return True


def extend_thinking(fields: Fields, change: ExtendThinking) -> None:
    """Add a key to the request's thinking, which is then adaptive by name."""
    request, extra = fields.request, {change.key: change.value}
    route = request.library.write_route(request, "beta_thinking" if change.beta else "thinking")
    if route is None:
        raise Unfixable(f"set `thinking.{change.key}` yourself")
    existing = request.get("thinking")
    home = request.route_of("thinking", existing[0]) if existing else route
    if len(existing) == 1 and home != route and _is_inline(fields, existing[0]):
        fields.put_at(route, _entries(fields, existing[0]) | extra, existing[0], instead=True)
    elif existing:
        _extend_each(fields, home, extra)
        if len(home) == 1:
            fields.add_default(home[0], ADAPTIVE | extra)
    else:
        fields.put_at(route, ADAPTIVE | extra)
    if change.beta:
        add_beta(fields, change.beta)


def _is_inline(fields: Fields, value: Value) -> bool:
    """Whether this is a dictionary written out in the request's own call."""
    in_call = value.site.parent in getattr(fields.request.site.node, "keywords", ())
    is_whole = type(value.thing) is Mapping and not value.thing.unknown
    return in_call and is_whole and value.origin == value.site and fields.owns(value.site)


def _entries(fields: Fields, value: Value) -> dict[str, object]:
    table = value.expect(Mapping)
    return {str(key): Code(one_line(values[0].site)) for key, values in table.entries.items()}


def _extend_each(fields: Fields, route: tuple[str, ...], extra: dict[str, object]) -> None:
    """A dictionary that other calls use is left alone: they do not send the beta header."""
    request = fields.request
    for value in request.at(route):
        table = value.expect(Mapping)
        here = fields.owns(table.site, lambda other: other.site == request.site)
        if here and is_literal(table.site) and table.site.source.is_python:
            for key, new in extra.items():
                if old := request.child(value, key):
                    fields.editor.set(old[0].site, new)
                else:
                    fields.editor.add(table.site, key, new)
        else:
            fields.replace(value, (written_entries(value.site) or {None: Code(SELF)}) | extra)


def replace_setting(fields: Fields, setting: Ignored) -> None:
    if setting.effort and not fields.request.efforts():
        fields.put("effort", setting.effort, beside=setting.value, instead=True)
    else:
        fields.remove(setting.value)
