"""Code that asks a block or a delta what it is, in the spelling of its reply."""

from opus_migrate.codemods.style import Style
from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.replies import Part

THINKING_TYPES = ("thinking", "redacted_thinking")
CONVERSE_KEYS = {"text": "text", "tool_use": "toolUse", "thinking": "reasoningContent"}


def is_keyed(part: Part) -> bool:
    """Whether blocks say what they are by their key, as in Converse, and not by a `type`."""
    shape = part.shape.items[0] if part.shape.items else part.shape
    return "type" not in shape.fields


def field_code(style: Style, holder: str, name: str, plain: bool) -> str:
    return f"{holder}[{style.literal(name)}]" if plain else f"{holder}.{name}"


def type_test(style: Style, block: str, kind: str, part: Part, negated: bool = False) -> str:
    """The empty kind stands for anything but thinking."""
    member = "in" if bool(kind) != negated else "not in"
    if is_keyed(part):
        return f"{style.literal(CONVERSE_KEYS[kind or 'thinking'])} {member} {block}"
    subject = field_code(style, block, "type", part.plain)
    if kind:
        return f"{subject} {'!=' if negated else '=='} {style.literal(kind)}"
    return f"{subject} {member} {style.literal(THINKING_TYPES)}"


def thinking_test(style: Style, block: str, part: Part) -> str:
    return type_test(style, block, "", part, negated=True)


def loop_variable(site: Site) -> str:
    """A comprehension's variable may hide a name, but not one that its own code uses."""
    return next(name for name in ("b", "block", "part", "item", "each") if name not in site.names)
