"""The ways in which a value can get from where it is written to the request."""

from typing import NamedTuple


class Route(NamedTuple):
    """Templates. `$value` is the value, and `$name` and `$NAME` are names of its own."""

    use: str
    top: str = ""  # At the top level of the request's module.
    local: str = ""  # In the request's function.
    parameter: str = ""
    argument: str = ""
    module: str = ""  # In settings.py.
    imports: str = ""


ROUTES = {
    "inline": Route("$value"),
    "local": Route("$name", local="$name = $value"),
    "constant": Route("$NAME", top="$NAME = $value"),
    "annotated": Route("$NAME", top="$NAME: object = $value"),
    "alias": Route("$name", top="$NAME = $value", local="$name = $NAME"),
    "table": Route("$NAME['default']", top="$NAME = {'default': $value}"),
    "default": Route("$name", parameter="$name=$value"),
    "argument": Route("$name", parameter="$name", argument="$name=$value"),
    "function": Route("$name()", top="def $name():\n\treturn $value"),
    "class attribute": Route("$NAME.value", top="class $NAME:\n\tvalue = $value"),
    "instance attribute": Route(
        "$NAME().value", top="class $NAME:\n\tdef __init__(self):\n\t\tself.value = $value"
    ),
    "property": Route(
        "$NAME().value", top="class $NAME:\n\t@property\n\tdef value(self):\n\t\treturn $value"
    ),
    "dataclass": Route(
        "$NAME($value).value",
        top="@dataclasses.dataclass\nclass $NAME:\n\tvalue: object",
        imports="import dataclasses",
    ),
    "imported name": Route("$NAME", module="$NAME = $value", imports="from settings import $NAME"),
    "module attribute": Route("settings.$NAME", module="$NAME = $value", imports="import settings"),
    "imported function": Route(
        "$name()", module="def $name():\n\treturn $value", imports="from settings import $name"
    ),
}
