"""Changes a key of a shared dictionary in a copy, where the dictionary is given to the call."""

from collections import defaultdict
from typing import NamedTuple

from opus_migrate.codemods.branching import REMOVED, Variation, model_test, vary
from opus_migrate.codemods.editor import Editor
from opus_migrate.codemods.sharing import Sharing
from opus_migrate.codemods.slots import Slot, find_slot
from opus_migrate.codemods.style import SELF, Code, is_pure, operand
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.values import Mapping, Value


class _Change(NamedTuple):
    argument: Slot
    condition: str  # Empty if every request there is migrating.
    key: str
    value: object


def change_in_copy(
    editor: Editor, sharing: Sharing, request: Request, old: Value, new: object
) -> bool:
    """Set or remove a key of one of the request's arguments. The result says whether it can be."""
    for name in request.call.arguments.entries:
        for table in request.child(request.root, str(name)):
            entries = table.thing.entries if type(table.thing) is Mapping else {}
            key = next((k for k in entries if any(v.node is old.node for v in entries[k])), None)
            slot = find_slot(table.site)
            if key is None or not slot or not table.source.is_python or not is_pure(table.node):
                continue
            given = (
                value
                for other in sharing.requests(table.node)
                for value in other.entries(other.root, str(name))
                if other.is_checked and value.node is table.node
            )
            if not all(type(value.thing) is Mapping for value in given):
                return False
            sent = (
                value
                for other in sharing.requests(table.node)
                for holder in other.child(other.root, str(name))
                for value in other.entries(holder, str(key))
                if other.is_checked and holder.node is table.node
            )
            if new is not REMOVED and any(value.node is not old.node for value in sent):
                return False
            is_own = sharing.is_exclusive(table.node)
            condition = "" if is_own else model_test(editor, sharing, request, table.site)
            editor.record(
                table.source, ("copy", table.node, key), _Change(slot, condition, str(key), new)
            )
            return True
    return False


def write_copies(editor: Editor) -> None:
    grouped: dict[tuple[Slot, str], dict[str, object]] = defaultdict(dict)
    for change in editor.take(_Change):
        grouped[change.argument, change.condition][change.key] = change.value
    for (slot, condition), changes in grouped.items():
        style, table = editor.style(slot.value), operand(slot.value)
        removed = tuple(key for key, value in changes.items() if value is REMOVED)
        added = {
            key: Code(style.literal(value).replace(SELF, f"{table}[{style.literal(key)}]"))
            for key, value in changes.items()
            if value is not REMOVED
        }
        spread: dict[str | None, Code] = {None: Code(table)}
        code = style.literal(spread | added)
        if removed:
            test = (
                f"!= {style.literal(removed[0])}"
                if len(removed) == 1
                else f"not in {style.literal(removed)}"
            )
            code = f"{{k: v for k, v in {table}.items() if k {test}}}"
            code += f" | {style.literal(added)}" if added else ""
        if condition:
            vary(editor, Variation(slot, condition, slot.key, Code(code)))
        else:
            editor.replace(slot.value, code)
