"""Adds a sentence to a request's system prompt."""

import ast
import re
from typing import NamedTuple

from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.sharing import Alike
from opus_migrate.codemods.slots import Slot, find_slot, slot_of
from opus_migrate.codemods.style import (
    LINE_LENGTH,
    SELF,
    Code,
    Style,
    as_operand,
    has_own_lines,
    indentation,
    one_line,
    operand,
)
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.conversation import Conversation
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.constants import is_text
from opus_migrate.lint.tracer.values import ABSENT, Opaque, Seq, Value, Values, is_sentinel

SEPARATOR = "\n\n"


class Sentence(NamedTuple):
    """Constant text, or text around one expression, whose place is marked by SELF."""

    text: str
    expression: str = ""

    def code(self, style: Style, before: str = "", lead: str = "") -> Code:
        """A string literal; `lead` is an expression that it starts with."""
        body = style.escaped(before + self.text.replace(SELF, "\1")).replace("\\u0001", SELF)
        if not (self.expression or lead):
            return Code(f"{style.quote}{body}{style.quote}")
        other = "'" if style.quote == '"' else '"'
        body = body.replace("{", "{{").replace("}", "}}")
        body = body.replace(SELF, f"{{{self.expression.replace(style.quote, other)}}}")
        return Code(f"f{style.quote}{f'{{{lead}}}' if lead else ''}{body}{style.quote}")


def instruct(
    fields: Fields,
    sentence: Sentence,
    alike: Alike,
    beside: Value | None = None,
    condition: str = "",
) -> None:
    """Reach only the requests that are `alike`, or those for which `condition` holds."""
    request = fields.request
    if request.library.system_style == "message":
        _add_system_turn(fields, sentence, alike)
        return
    if not condition and _ends_conversation(fields):
        for value in {value.node: value for value in request.get("messages")}.values():
            turn = {"role": "system", "content": sentence.code(fields.editor.style(value.site))}
            fields.replace(value, [Code(f"*{as_operand(value.site)}"), turn])
        return
    [route, *_] = request.library.routes["system"]
    holders = request.at(route[:-1], beside)
    entries = [entry for holder in holders for entry in request.entries(holder, route[-1])]
    written = {entry.node: entry for entry in entries if entry.thing is not ABSENT}
    anchor = find_slot(beside.site) if beside else None
    style = fields.editor.style(beside.site if beside else request.site)
    alone = _alone(fields, sentence.code(style))
    if anchor and anchor.holder and not condition and (written or _may_be_set(anchor)):
        _extend_in_branch(fields, anchor, sentence, entries)
        return
    for entry in written.values():
        _extend(fields, entry, sentence, alike, condition)
    if not written and anchor and anchor.holder and _may_be_set(anchor):
        old = f"{anchor.holder}.get({style.literal('system')})"
        fields.vary(
            anchor, "system", _extended(fields, old, anchor.value, entries, sentence), condition
        )
    elif not written and condition and anchor:
        fields.vary(anchor, route[-1], alone, condition)
    elif not written:
        fields.put("system", alone, beside)
    elif len(route) == 1 and any(entry.thing is ABSENT for entry in entries):
        if condition:
            raise Unfixable("ask for the tool call in the system prompt yourself")
        fields.add_default(route[0], alone)


def _ends_conversation(fields: Fields) -> bool:
    """Whether this is a last call on others' thinking, which a new system prompt would spoil."""
    request = fields.request
    replays = Conversation(request).replays
    is_last = not any(use.part.role in ("content", "block") for use in request.uses("keep"))
    is_later = any(r.has_thinking and r.call.site != request.site for r in replays)
    return is_last and is_later and request.library.system_style == "text"


def _may_be_set(anchor: Slot) -> bool:
    """Whether the code above sets a system prompt, for callers that are not in view."""
    slots = (
        find_slot(site.at(getattr(site.node, "value", site.node)))
        for site in anchor.value.at(anchor.value.scope).find(ast.Assign)
    )
    return any(
        slot
        and (slot.holder, slot.key) == (anchor.holder, "system")
        and slot.value.start < anchor.value.start
        for slot in slots
    )


def _block(fields: Fields, text: Code) -> dict[str, object]:
    is_converse = fields.request.library.system_style == "blocks"
    return {"text": text} if is_converse else {"type": "text", "text": text}


def _alone(fields: Fields, text: Code) -> object:
    return [_block(fields, text)] if fields.request.library.system_style == "blocks" else text


def _alternatives(fields: Fields, node: ast.AST) -> Values:
    """Everything that migrating requests send as a system prompt through this node."""
    return [
        entry
        for request in fields.sharing.requests(node)
        for route in request.library.routes.get("system", ())[:1]
        for holder in request.at(route[:-1])
        for entry in request.entries(holder, route[-1])
        if request.is_checked and any(hop.node is node for hop in entry.trail())
    ]


def _is_list(value: Value) -> bool:
    return isinstance(value.thing, Seq) or getattr(value.thing, "type_name", "") == "list"


def _may_be_list(value: Value) -> bool:
    """Whether it is a list, or is unknown and its parameter's type allows one."""
    types = (getattr(hop.node, "annotation", None) for hop in value.trail())
    allows = (re.search("(?i)list|iterable|sequence", ast.unparse(kind)) for kind in types if kind)
    return _is_list(value) or (
        isinstance(value.thing, Opaque) and not is_text(value) and any(allows)
    )


def _extended(fields: Fields, old: str, site: Site, values: Values, sentence: Sentence) -> object:
    """The old prompt with the sentence after it. The sentence stays outside any cached block."""
    style = fields.editor.style(site)
    lists = [value for value in values if _may_be_list(value)]
    is_optional = any(
        v.literal is None or v.thing is ABSENT or is_sentinel(v.thing) for v in values
    )
    earlier = [Code(f"*({old} or [])" if is_optional else f"*{old}")]
    if isinstance(site.node, ast.List) and old == operand(site):
        earlier = [Code(one_line(site.at(item))) for item in site.node.elts]
    as_list = [*earlier, _block(fields, sentence.code(style))]
    if fields.request.library.system_style == "blocks" or (
        lists and all(map(_is_list, lists)) and not any(map(is_text, values))
    ):
        return as_list
    name = operand(site) if old == SELF else old
    if is_optional:
        as_text = Code(
            f"(({old} or {style.literal('')}) + {sentence.code(style, SEPARATOR)}).lstrip()"
        )
    elif isinstance(text := getattr(site.node, "value", None), str) and old != SELF:
        as_text = sentence.code(style, text + SEPARATOR)
    elif re.fullmatch(r"[\w.]+", name):
        as_text = sentence.code(style, SEPARATOR, lead=name)
    else:
        as_text = Code(f"{old} + {sentence.code(style, SEPARATOR)}")
    if not lists:
        return as_text
    return Code(f"({style.literal(as_list)} if isinstance({name}, list) else {as_text})")


def _extend(fields: Fields, entry: Value, sentence: Sentence, alike: Alike, condition: str) -> None:
    hops = [] if condition else [hop for hop in entry.trail() if isinstance(hop.node, ast.expr)]
    is_shared = not fields.owns(entry.site)
    for hop in hops:
        in_scope = not sentence.expression or hop.site.scope is entry.site.scope
        is_default = isinstance(hop.site.parent, ast.arguments)
        if hop.source.is_python and in_scope and not is_default and fields.owns(hop.site, alike):
            return _extend_at(fields, hop, sentence)
    is_empty = entry.literal in (None, "") and not (condition or sentence.expression)
    if is_empty and fields.pass_from_caller(entry, sentence.text, alike):
        return None
    sharers = fields.sharing.requests(entry.node)
    if not condition and not (is_shared and all(alike(r) for r in sharers if r.is_checked)):
        raise Unfixable(
            "add the instruction to the system prompt yourself: other requests share it"
        )
    slot = slot_of(entry.site)
    new = _extended(
        fields, operand(entry.site), entry.site, _alternatives(fields, entry.node), sentence
    )
    return fields.vary(slot, slot.key, new, condition)


def _extend_at(fields: Fields, hop: Value, sentence: Sentence) -> None:
    editor, site, code = fields.editor, hop.site, hop.site.code
    style, is_literal = editor.style(site), isinstance(hop.node, ast.Constant)
    if isinstance(hop.node, ast.List):
        editor.add(site, None, _block(fields, sentence.code(style)))
    elif is_literal and not hop.literal:
        editor.set(site, sentence.code(style))
    elif (
        is_literal
        and not sentence.expression
        and re.fullmatch(f"{style.quote}[^{style.quote}\n]*{style.quote}", code)
    ):
        gap = " " if hop.literal.endswith((".", "!", "?")) else SEPARATOR
        longer = code[:-1] + style.escaped(gap + sentence.text) + style.quote
        line = site.source.line(site.source.line_at(site.start))
        if len(line) + len(longer) - len(code) > LINE_LENGTH and has_own_lines(site):
            outer = site.source.newline + indentation(site.source, site.start)
            pieces = (code[:-1] + style.escaped(gap) + style.quote, sentence.code(style))
            longer = "(" + "".join(outer + style.step + piece for piece in pieces) + outer + ")"
        editor.replace(site, longer)
    else:
        values = _alternatives(fields, hop.node)
        editor.set(site, _extended(fields, as_operand(site), site, values, sentence))


def _extend_in_branch(fields: Fields, anchor: Slot, sentence: Sentence, entries: Values) -> None:
    """The setting is made by a statement, perhaps under a test; the sentence goes with it."""
    written = [e for e in entries if e.thing is not ABSENT and e.site.scope is anchor.value.scope]
    in_call = any(
        e.site.parent in getattr(fields.request.site.node, "keywords", ()) for e in written
    )
    if in_call or any(entry.site.start > anchor.container.start for entry in written):
        for entry in {entry.node: entry for entry in written}.values():
            key = fields.editor.style(entry.site).literal(anchor.key)
            slot = slot_of(entry.site)
            if not in_call and not slot.holder:
                raise Unfixable("add the instruction to the system prompt yourself")
            new = _extended(
                fields, operand(entry.site), entry.site, _alternatives(fields, entry.node), sentence
            )
            fields.vary(slot, slot.key, new, f"{key} in {anchor.holder}")
        return
    key = fields.editor.style(anchor.value).literal("system")
    is_optional = not written or _may_be_set(anchor) or any(e.thing is ABSENT for e in entries)
    entries = [*_alternatives(fields, written[0].node), *entries] if written else entries
    entries += [entries[0].holding(ABSENT)] * is_optional
    old = f"{anchor.holder}.get({key})" if is_optional else f"{anchor.holder}[{key}]"
    new = _extended(fields, old, anchor.value, entries, sentence)
    fields.vary(anchor, "system", new)


def _add_system_turn(fields: Fields, sentence: Sentence, alike: Alike) -> None:
    histories = {value.node: value for value in fields.request.get("messages")}
    if not histories:
        raise Unfixable('use `tool_choice="auto"`, and ask for the call in the prompt')
    for value in histories.values():
        sharers = fields.sharing.requests(value.node)
        if not all(alike(request) for request in sharers if request.is_checked):
            raise Unfixable("ask for the call in the prompt yourself: other requests share it")
        turn = {"role": "system", "content": sentence.code(fields.editor.style(value.site))}
        if isinstance(value.node, ast.List) and fields.owns(value.site):
            fields.editor.add(value.site, None, turn, after=value.node)
        elif is_text(value):
            fields.replace(value, [turn, {"role": "user", "content": Code(SELF)}])
        elif _is_list(value) or fields.request.library.package in (
            "openai",
            "litellm",
        ):
            fields.replace(value, [turn, Code(f"*{as_operand(value.site)}")])
        else:
            raise Unfixable("ask for the call in the prompt yourself: its type cannot be traced")
