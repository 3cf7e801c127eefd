"""Changes what a conversation sends back: whole turns, the same tools, and no prefill."""

import ast

from opus_migrate.codemods.block_tests import loop_variable, thinking_test
from opus_migrate.codemods.deltas import collect_thinking
from opus_migrate.codemods.fields import Fields
from opus_migrate.codemods.prompts import Sentence, instruct
from opus_migrate.codemods.style import SELF, Code, as_operand, indentation, is_pure, one_line
from opus_migrate.codemods.thinking import extend_thinking
from opus_migrate.codemods.unfixable import Unfixable
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.records import Use
from opus_migrate.lint.tracer.replies import Part
from opus_migrate.lint.tracer.values import Const, Seq, Value
from opus_migrate.rules.changes import DropPrefill, KeepTools, ReplayThinking

WHOLE_TURN = "send the reply's whole content back as the assistant's turn"


def replay_thinking(fields: Fields, change: ReplayThinking) -> None:
    request, replay = fields.request, change.replay
    [content, *_] = request.child(replay.turn, "content")
    origin, taken = content.origin, replay.taken
    if (
        taken
        and taken.part.role == "stream"
        and fields.owns(content.site)
        and not replay.has_thinking
    ):
        _put_first(fields, content, Code(f"*{collect_thinking(fields, taken, content.site)}"))
        return
    if not fields.owns(origin) or not taken or taken.part.role != "content":
        raise Unfixable(WHOLE_TURN)
    node = origin.node
    is_own_filter = isinstance(node, ast.ListComp) and taken.value.node is node.generators[0].iter
    if change.instead_of:
        fields.editor.replace(change.instead_of.site, _all_thinking(fields, content, taken))
    elif is_own_filter and isinstance(node, ast.ListComp) and not _is_read_again(origin):
        _keep_in_comprehension(fields, origin, node, taken)
    elif replay.has_thinking:
        raise Unfixable(WHOLE_TURN)
    elif is_own_filter and isinstance(node, ast.ListComp) and isinstance(node.elt, ast.Name):
        fields.editor.replace(content.site, _in_reach(content, taken))
    elif not _keep_in_loop(fields, content, taken):
        _put_first(fields, content, _all_thinking(fields, content, taken))


def _put_first(fields: Fields, content: Value, thinking: Code) -> None:
    if isinstance(content.node, ast.List):  # It may hold only the calls that get an answer.
        fields.editor.add(content.site, None, thinking, after=content.node)
    elif isinstance(content.thing, Seq):
        fields.editor.set(content.site, [thinking, Code(f"*{as_operand(content.site)}")])
    else:
        raise Unfixable(WHOLE_TURN)


def _is_read_again(made: Site) -> bool:
    """Whether a list has other readers than the history, which expect no thinking in it."""
    statement = made.statement
    if not isinstance(statement, ast.Assign) or statement.value is not made.node:
        return False
    name = ast.unparse(statement.targets[0])
    return sum(getattr(node, "id", None) == name for node in ast.walk(made.scope)) > 2


def _in_reach(content: Value, taken: Use) -> str:
    """Code for the reply's whole content, where the turn is put together."""
    for hop in taken.value.trail():
        is_near = hop.source is content.source and hop.site.scope is content.site.scope
        if is_near and isinstance(hop.node, ast.expr) and is_pure(hop.node):
            return one_line(hop.site)
    raise Unfixable(WHOLE_TURN)


def _all_thinking(fields: Fields, content: Value, taken: Use) -> Code:
    block, whole = loop_variable(taken.value.site), _in_reach(content, taken)
    test = thinking_test(fields.editor.style(content.site), block, taken.part)
    rebuilt = any(not isinstance(v.thing, Part | Const) for v in fields.request.elements([content]))
    return Code(f"*({_as_sent(block, taken, rebuilt)} for {block} in {whole} if {test})")


def _as_sent(block: str, taken: Use, rebuilt: bool) -> str:
    """A thinking block in the form that its neighbours have: a dictionary, or the SDK's object."""
    return f"{block}.model_dump()" if rebuilt and not taken.part.plain else block


def _keep_in_comprehension(fields: Fields, site: Site, node: ast.ListComp, taken: Use) -> None:
    editor, [clause, *others] = fields.editor, node.generators
    if others or not isinstance(clause.target, ast.Name):
        raise Unfixable(WHOLE_TURN)
    block, content = clause.target.id, taken.value.site
    copies = ast.unparse(node.elt).partition("(")[0] in (
        block,
        f"{block}.model_dump",
        f"{block}.to_dict",
    )
    keeps_text = any(
        "text" in ast.unparse(test).lower() or "thinking" in ast.unparse(test)
        for test in clause.ifs
    )
    if copies and keeps_text and isinstance(node.elt, ast.Name):
        editor.replace(site, content.code)
        return
    test = thinking_test(editor.style(site), block, taken.part)
    if copies and keeps_text:
        editor.replace(site, f"[{one_line(site.at(node.elt))} for {block} in {content.code}]")
        return
    if not copies:
        editor.replace(site.at(node.elt), f"{_as_sent(block, taken, True)} if {test} else {SELF}")
    for condition in clause.ifs:
        editor.replace(site.at(condition), f"{test} or {SELF}")


def _keep_in_loop(fields: Fields, content: Value, taken: Use) -> bool:
    """Add a branch for thinking to the loop that rebuilds the turn."""
    editor, loop = fields.editor, taken.value.site.parent
    if not (
        isinstance(content.thing, Seq)
        and isinstance(loop, ast.For)
        and isinstance(loop.target, ast.Name)
    ):
        return False
    site = taken.value.site
    appends = [
        holder
        for element in fields.request.elements([content])
        for hop in element.trail()
        if isinstance(holder := hop.site.parent, ast.Call)
        and getattr(holder.func, "attr", "") == "append"
        and loop in hop.source.ancestors(holder)
    ]
    if not appends:
        return False
    call = appends[0]
    style, block = editor.style(site), loop.target.id
    rebuilt = not isinstance(call.args[0], ast.Name)
    test = thinking_test(style, block, taken.part)
    line = f"{style.step}{site.at(call.func).code}({_as_sent(block, taken, rebuilt)})"
    chain = next(
        (n for n in site.source.ancestors(call) if isinstance(n, ast.If) or n is loop), loop
    )
    if isinstance(chain, ast.If):
        while len(chain.orelse) == 1 and isinstance(chain.orelse[0], ast.If):
            chain = chain.orelse[0]
    if isinstance(chain, ast.If) and not chain.orelse and "type" in ast.unparse(chain.test):
        indent = indentation(site.source, site.source.bounds(chain)[0])
        editor.insert_after(site.at(chain.body[-1]), [f"elif {test}:", line], indent)
    else:
        editor.insert_before(site.at(loop.body[0]), [f"if {test}:", line, f"{style.step}continue"])
    return True


def keep_tools(fields: Fields, change: KeepTools) -> None:
    """Send the same tools again, and forbid calls; `drop_block` where they are out of reach."""
    request = fields.request
    earlier = next(r for r in fields.sharing.program.requests if r.call is change.earlier)
    tools = {value.site for value in earlier.get("tools")}
    site = tools.pop()
    names = {node.id for node in ast.walk(site.node) if isinstance(node, ast.Name)}
    is_local = any(
        getattr(n, "id", getattr(n, "arg", "")) in names - {"self"}
        and not isinstance(getattr(n, "ctx", 0), ast.Load)
        for n in ast.walk(site.scope)
    )
    in_reach = site.source is request.site.source and (
        site.scope is request.site.scope or not is_local
    )
    is_own_call = earlier.site != request.site and request.library.auto_choice == {"type": "auto"}
    if (
        tools
        or not in_reach
        or not is_own_call
        or not isinstance(site.node, ast.Name | ast.Attribute)
    ):
        return extend_thinking(fields, change.otherwise)
    fields.put("tools", Code(site.code))
    return fields.put("tool_choice", {"type": "none"})


def drop_prefill(fields: Fields, change: DropPrefill) -> None:
    request, editor, turn = fields.request, fields.editor, change.turn
    reads = [use for use in request.uses("read") if use.detail == "text"]
    is_lost = any(
        use.part.role in ("message", "content", "block") for use in request.uses("escape")
    )
    statement, parent = turn.site.at(turn.site.statement), turn.site.parent
    is_appended = isinstance(parent, ast.Call) and isinstance(statement.node, ast.Expr)
    if not (isinstance(parent, ast.List) or is_appended) or not reads or is_lost:
        raise Unfixable("take the prefill out, and ask for the opening in the prompt")
    sharers = set(fields.sharing.requests(turn.node))
    if not fields.owns(turn.site) or not all(
        fields.owns(use.site, sharers.__contains__) for use in reads
    ):
        raise Unfixable("take the prefill out yourself: other requests share it or its reader")
    holder = turn.site.outer.parent
    if is_appended:
        editor.delete(statement)
    elif isinstance(parent, ast.List) and len(parent.elts) == 1 and isinstance(holder, ast.BinOp):
        editor.replace(turn.site.at(holder), turn.site.at(holder.left).code)
    else:
        editor.remove(turn.site)
    sentence = Sentence(f"Start your reply with {change.opening} and put nothing before it.")
    instruct(fields, sentence, sharers.__contains__)
    for use in reads:
        opening = editor.style(use.site).literal(change.opening)
        editor.replace(use.site, f"{SELF}.lstrip().removeprefix({opening})")
