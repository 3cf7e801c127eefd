"""Classes and their instances, dataclasses and settings objects too."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from opus_migrate.lint.tracer import (
    calls,
    catalogues,
    containers,
    decorators,
    enums,
    parameters,
    settings,
    statements,
)
from opus_migrate.lint.tracer.known_calls import HANDLERS
from opus_migrate.lint.tracer.paths import ALWAYS, Branch
from opus_migrate.lint.tracer.records import Frame
from opus_migrate.lint.tracer.values import (
    ABSENT,
    Args,
    Class,
    Const,
    Function,
    Instance,
    Method,
    Opaque,
    Value,
    Values,
)

if TYPE_CHECKING:
    from opus_migrate.lint.tracer.core import Tracer

DUMPS = frozenset({"model_dump", "dict", "_asdict"})
COPIES = frozenset({"model_copy", "copy", "_replace"})
LOADERS = frozenset({"model_validate", "parse_obj"})


def define_class(t: Tracer, node: ast.ClassDef) -> None:
    frame = Frame(t.frame.source, t.frame, t.path.guard)
    frame.stack = t.frame.stack
    cls = Class(node, frame)
    with t.within(frame, t.path):
        for statement in node.body:
            if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
                name = statement.name + ".setter" * ("setter" in decorators.names(statement))
                frame.names[name] = [
                    t.value(Function(statement, frame.outer or frame, cls), statement)
                ]
            else:
                statements.run(t, statement)
    statements.bind(t, node.name, [t.value(cls, node)])
    if node in t.hot_nodes:
        decorators.apply(t, t.value(cls, node))


def lineage(t: Tracer, cls: Class) -> list[Class]:
    if cls.lineage is None:
        cls.lineage = [cls]
        with t.within(cls.frame.outer or cls.frame, t.path):
            bases = [value.thing for base in cls.node.bases for value in t.force(t.eval(base))]
        for base in bases:
            if isinstance(base, Class):
                inherited = list(lineage(t, base))
                cls.lineage = [c for c in cls.lineage if c is cls or c not in inherited] + inherited
                cls.outside_bases += base.outside_bases
            elif isinstance(base, Opaque):
                cls.outside_bases.append(base.path.removesuffix(".[]").rpartition(".")[2])
    return cls.lineage


def _extends(t: Tracer, cls: Class, *suffixes: str) -> bool:
    lineage(t, cls)
    return any(name.endswith(suffixes) for name in cls.outside_bases)


def is_enum(t: Tracer, cls: Class) -> bool:
    return _extends(t, cls, "Enum")


def is_interface(t: Tracer, cls: Class) -> bool:
    """Whether an annotation of this class says nothing about what will run."""
    abstract = any("abstractmethod" in decorators.names(node) for node in cls.node.body)
    return abstract or _extends(t, cls, "Protocol", "TypedDict", "Enum")


def class_member(classes: list[Class], name: str) -> Values:
    return next((cls.frame.read(name, Branch()) for cls in classes if name in cls.frame.names), [])


def attribute(t: Tracer, base: Value, name: str, node: ast.AST) -> Values:
    thing = base.thing
    assert isinstance(thing, Instance | Class)
    cls = thing.cls if isinstance(thing, Instance) else thing
    if thing is cls and is_enum(t, cls) and (member := enums.member(t, cls, name)):
        return member
    if name == "__members__":
        return enums.by_name(t, cls, node)
    own = t.possible(thing.entries.get(name, [])) if isinstance(thing, Instance) else []
    found = [value for value in own if value.thing is not ABSENT]
    for when in [value.when for value in own if value.thing is ABSENT][:4] if own else [ALWAYS]:
        inherited = bound(t, base, class_member(lineage(t, cls), name), node)
        found += [value.under(when) for value in inherited]
    if not isinstance(thing, Instance):
        return found or (
            [t.value(Method(base, name), node)] if name in LOADERS else t.unknown(node)
        )
    if name == "__dict__":
        view = t.mapping(node)
        view.entries, view.unknown = thing.entries, thing.unknown
        return [t.value(view, node)]
    if not found and (fallback := _special(t, base, "__getattr__", node)):
        return t.apply(fallback, [t.constant(name, node)], node)
    if not found and name in DUMPS | COPIES:
        return [t.value(Method(base, name), node)]
    undecided = all(isinstance(v.thing, Const) and not isinstance(v.literal, str) for v in found)
    if undecided and (setters := _setters(t, cls, name)):
        if not any(value.literal is not None for value in found):
            found += _set_elsewhere(t, base, setters, name, node)
        return t.overridable(found, node, "attribute")
    return found or t.unknown(node, thing.unknown)


def _special(t: Tracer, base: Value, name: str, node: ast.AST) -> Values:
    """A method that Python calls for the program, unless it is running already."""
    members = class_member(lineage(t, base.expect(Instance).cls), name)
    running = {step.function for step in t.frame.stack} if members else ()
    return bound(t, base, [member for member in members if member.node not in running], node)


def item(t: Tracer, base: Value, key: Value, node: ast.AST) -> Values:
    """`instance[key]`, for a class that says what this means."""
    instance = base.expect(Instance)
    if getter := _special(t, base, "__getitem__", node):
        return t.apply(getter, [[key]], node)
    if type(key.literal) is int and _extends(t, instance.cls, "NamedTuple"):
        fields = list(_fields(lineage(t, instance.cls)))
        return (
            instance.get(fields[key.literal]) if -len(fields) <= key.literal < len(fields) else []
        )
    return []


def run_setter(t: Tracer, base: Value, name: object, values: Values, node: ast.AST) -> bool:
    """Whether an assignment went to a property."""
    setter = _special(t, base, f"{name}.setter", node) if isinstance(node, ast.Attribute) else []
    for method in setter:
        calls.enter(
            t, method.expect(Function), Args([values], t.mapping(node)), node, t.frame.detours
        )
    return bool(setter)


def _setters(t: Tracer, cls: Class, name: str) -> Values:
    """The methods, other than the constructor, that assign this attribute."""
    if (key := (cls, name)) not in t.memo:
        pattern = re.compile(rf"self\.{re.escape(name)}\s*(:[^=\n]+)?=(?!=)")
        t.memo[key] = [
            value
            for owner in lineage(t, cls)
            if pattern.search(owner.frame.source.text, *owner.frame.source.bounds(owner.node))
            for label, (value, *_) in owner.frame.names.items()
            if isinstance(value.thing, Function)
            and label != "__init__"
            and pattern.search(value.source.text, *value.source.bounds(value.node))
        ]
    return t.memo[key]


def _set_elsewhere(t: Tracer, base: Value, setters: Values, name: str, node: ast.AST) -> Values:
    instance = base.expect(Instance)
    running = {step.function for step in t.frame.stack} | instance.called
    for setter in bound(t, base, [s for s in setters[:2] if s.node not in running], node):
        if isinstance(setter.thing, Function) and setter.thing.node not in t.hot_nodes:
            with t.within(t.frame, t.optional(t.maybe())):
                calls.enter(t, setter.thing, parameters.no_caller(t, node), node, calls.MAX_DETOURS)
    return [value for value in t.possible(instance.get(name)) if value.literal is not None]


def bound(t: Tracer, base: Value, members: Values, node: ast.AST) -> Values:
    found = []
    for member in members:
        function = member.thing
        if not isinstance(function, Function) or not function.owner:
            found.append(member)
            continue
        applied = decorators.names(function.node)
        receiver = None if isinstance(base.thing, Class) else base
        if "classmethod" in applied:
            owner = t.enum_members.get(base.thing, base.thing)
            receiver = base.holding(getattr(owner, "cls", base.thing))
        elif "staticmethod" in applied:
            receiver = None
        method = member.holding(Function(function.node, function.closure, function.owner, receiver))
        is_property = receiver and any(name.endswith("property") for name in applied)
        found += t.apply([method], [], node) if is_property else [method]
    return found


def from_super(t: Tracer, node: ast.AST) -> Values:
    """What `super()` gives: a namespace of the later classes' methods, bound to `self`."""
    frame = t.frame.method
    if not frame or not frame.function:
        return t.unknown(node)
    base = frame.receiver[0]
    cls = getattr(base.thing, "cls", base.thing)
    classes = lineage(t, cls) if isinstance(cls, Class) else []
    later = (
        classes[classes.index(owner) + 1 :] if (owner := frame.function.owner) in classes else []
    )
    namespace = Instance(
        Class(ast.ClassDef("super", [], [], [], []), frame), t.site(node), t.path.guard
    )
    namespace.cls.lineage = []
    for name in {name for cls in later for name in cls.frame.names}:
        members = class_member(later, str(name))
        if not any(d.endswith("property") for m in members for d in decorators.names(m.node)):
            namespace.entries[name] = bound(t, base, members, node)
    return [t.value(namespace, node)]


def instantiate(t: Tracer, cls: Class, args: Args, node: ast.AST, watched: bool = False) -> Values:
    """Make an instance. The explorer runs the uncalled request methods of a `watched` one."""
    if is_enum(t, cls):
        return enums.with_value(t, cls, args, node)
    if _extends(t, cls, "TypedDict"):
        return [t.value(args.keywords, node)]
    is_table = args.get(0) and not class_member(lineage(t, cls), "__init__")
    if is_table and _extends(t, cls, "dict", "Dict"):  # Such as a frozen dictionary.
        return HANDLERS["builtins.dict"](t, args, node) or t.unknown(node)
    instance = Instance(cls, t.site(node), t.path.guard)
    made = t.value(instance, node)
    if watched or not parameters.is_open(args):
        t.trace.instances.append(instance)
    constructors = class_member(lineage(t, cls), "__init__")
    if not constructors or _extends(t, cls, "BaseModel", "BaseSettings"):
        _fill_fields(t, instance, args, node)
        if not args.keywords.unknown and any(type(v.literal) is str for v in args.values):
            catalogues.of(t, cls).rows[node] = made
    if not constructors:
        constructors = class_member(lineage(t, cls), "__post_init__")
        args = Args([], t.mapping(node))
    for constructor in bound(t, made, constructors, node):
        if isinstance(constructor.thing, Function):
            calls.enter(t, constructor.thing, args, node, t.frame.detours)
    return [made]


def _fields(classes: list[Class]) -> dict[str, tuple[Class, ast.AnnAssign]]:
    return {
        statement.target.id: (cls, statement)
        for cls in reversed(classes)
        for statement in cls.node.body
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
    }


def _fill_fields(t: Tracer, instance: Instance, args: Args, node: ast.AST) -> None:
    classes = lineage(t, instance.cls)
    from_environment = _extends(t, instance.cls, "BaseSettings")
    is_plain = {*instance.cls.outside_bases} <= {"ABC"} and not any(
        c.node.decorator_list for c in classes
    )
    unseen = any(getattr(value.thing, "is_open", False) for value in args.keywords.unknown)
    instance.entries = {name: list(values) for name, values in args.keywords.entries.items()}
    for index, (name, (cls, statement)) in enumerate(_fields(classes).items()):
        if given := args.get(index, name):
            instance.entries[name] = given
            continue
        default = [containers.copied(t, v, node) for v in class_member(classes, name)]
        with t.within(cls.frame, t.path):
            if from_environment:
                default = settings.field(t, instance.cls, statement, default)
            if args.keywords.unknown or not default:
                default = parameters.from_outside(
                    t, default, statement.annotation, statement, unseen
                )
            if (
                is_plain
                and statement.value is None
                and isinstance(left := default[-1].thing, Opaque)
            ):
                left.is_override = True  # It is only declared, for subclasses to set.
        instance.entries[name] = default


def inherited_method(t: Tracer, base: Value, name: str, args: Args, node: ast.AST) -> Values:
    """The methods that pydantic models and named tuples come with."""
    if isinstance(base.thing, Class):
        given = Args([], t.mapping(node))
        containers.spread(t, given.keywords, args.get(0), node)
        return instantiate(t, base.thing, given, node)
    instance = base.expect(Instance)
    made = t.mapping(node) if name in DUMPS else Instance(instance.cls, t.site(node), t.path.guard)
    containers.spread(t, made, [base], node)
    if name in COPIES:
        changes = args.get(None, "update") or [t.value(args.keywords, node)]
        containers.spread(t, made, changes, node)
    return [t.value(made, node)]
