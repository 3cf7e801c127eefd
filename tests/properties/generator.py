"""Generates small programs with one request: what it sends, by which routes, in which style."""

import itertools
import re
from string import Template
from typing import NamedTuple

from hypothesis import strategies as st

from .routes import ROUTES, Route

# Each value that a field can take, with the rule that it breaks on Opus 5.5.
FIELDS = {
    "max_tokens": {"300": "small-max-tokens", "16000": None},
    "thinking": {
        "{'type': 'disabled'}": "thinking-disabled",
        "{'type': 'enabled', 'budget_tokens': 2048}": "thinking-budget",
        "{'type': 'adaptive'}": None,
    },
    "temperature": {"0.2": "sampling-params"},
    "tool_choice": {"{'type': 'any'}": "forced-tool-choice", "{'type': 'auto'}": None},
}
READERS = {
    "reply.content[0].text": "first-block-text",
    "''.join(b.text for b in reply.content if b.type == 'text')": None,
}
OLD_MODELS = ("claude-opus-5", "claude-opus-4-6")
LAYOUTS = ("one line", "one a line", "no last comma", "aligned", "dict", "dict call", "steps")
TOOLS = "[{'name': 'save', 'input_schema': {'type': 'object'}}]"
MESSAGES = "[{'role': 'user', 'content': 'Où ça? ' + question}]"

# Code that no fix has a reason to touch, spelled as no formatter would leave it.
BEFORE = "ODD  =  [ 1,2 ,\n  'é' ]   \n\f\nTOTAL = 1 + \\\n  2;"
AFTER = (
    "def cheap( question ) :\n"
    "\ttry : return client.messages.create(model = 'claude-haiku-4-5', max_tokens = 50,\n"
    "\t\ttemperature=0, thinking={ 'type':'disabled' }, messages=question).content[0].text\n"
    "\texcept IndexError : pass"
)


class Style(NamedTuple):
    layout: str = "one a line"
    quote: str = '"'
    indent: str = "    "
    newline: str = "\n"
    encoding: str = "utf-8"
    ends_with_newline: bool = True
    comments: tuple[str, ...] = ("",)  # Where each line in turn has one: "above" or "beside".

    def spell(self, text: str) -> str:
        text = text.replace("'", self.quote).replace("\t", self.indent)
        return text.replace("\n", self.newline)


class Program(NamedTuple):
    model: str
    fields: dict[str, str]
    reader: str
    routes: dict[str, str]  # By field.
    style: Style

    @property
    def faults(self) -> list[str]:
        """The rules that it breaks, known from how it was built."""
        if "opus" not in self.model:
            return []
        rules = [FIELDS[field][value] for field, value in self.fields.items()]
        rules += [READERS[self.reader], "old-model-id" if self.model in OLD_MODELS else None]
        return sorted(filter(None, rules))

    def files(self) -> dict[str, bytes]:
        values = {"model": repr(self.model), **self.fields}
        routes = {
            field: _fill(ROUTES[self.routes[field]], field, value)
            for field, value in values.items()
        }

        def parts(kind: str) -> list[str]:
            return list(dict.fromkeys(filter(None, (getattr(r, kind) for r in routes.values()))))

        arguments = {field: route.use for field, route in routes.items()}
        arguments |= {"tools": TOOLS} if "tool_choice" in arguments else {}
        arguments["messages"] = MESSAGES
        parameters = ["question", *sorted(parts("parameter"), key=lambda text: "=" in text)]
        body = [*parts("local"), *_call(arguments, self.style.layout), f"return {self.reader}"]
        code = [
            *parts("top"),
            f"def ask({', '.join(parameters)}):" + "".join(f"\n\t{line}" for line in body),
            f"print(ask({', '.join(['input()', *parts('argument')])}))",
        ]
        imports = "\n".join(["import anthropic", *parts("imports")])
        head = f"{imports}\n\nclient = anthropic.Anthropic()\n{BEFORE}"
        texts = {
            "app.py": "\n\n\n".join([head, self._commented(code), AFTER]),
            "settings.py": "\n\n\n".join([BEFORE, self._commented(parts("module"))]).rstrip(),
        }
        start = "# coding: latin-1\n" if self.style.encoding == "latin-1" else ""
        end = "\n" if self.style.ends_with_newline else ""
        return {
            name: self.style.spell(start + text + end).encode(self.style.encoding)
            for name, text in texts.items()
        }

    def _commented(self, blocks: list[str]) -> str:
        lines, places = [], itertools.cycle(self.style.comments)
        for number, line in enumerate("\n\n\n".join(blocks).split("\n")):
            place, comment = line and next(places), f"# nº {number}, (kept"
            if place == "above":
                lines.append(re.match(r"\s*", line)[0] + comment)
            lines.append(f"{line}  {comment}" if place == "beside" else line)
        return "\n".join(lines)


def _fill(route: Route, field: str, value: str) -> Route:
    names = {"value": value, "name": f"my_{field}", "NAME": field.upper()}
    return Route(*(Template(template).substitute(names) for template in route))


def _call(arguments: dict[str, str], layout: str) -> list[str]:
    opening = "reply = client.messages.create("
    keywords = [f"{field}={value}" for field, value in arguments.items()]
    spread = opening + "**options)"
    match layout:
        case "one line":
            return [f"{opening}{', '.join(keywords)})"]
        case "one a line":
            return [opening, *(f"\t{keyword}," for keyword in keywords), ")"]
        case "no last comma":
            return [opening, *(f"\t{k}," for k in keywords[:-1]), f"\t{keywords[-1]}", ")"]
        case "aligned":
            return (opening + f",\n{' ' * len(opening)}".join(keywords) + ")").split("\n")
        case "dict":
            return ["options = {", *(f"\t'{f}': {v}," for f, v in arguments.items()), "}", spread]
        case "dict call":
            return [f"options = dict({', '.join(keywords)})", spread]
    return ["options = {}", *(f"options['{f}'] = {v}" for f, v in arguments.items()), spread]


STYLES = st.builds(
    Style,
    layout=st.sampled_from(LAYOUTS),
    quote=st.sampled_from("\"'"),
    indent=st.sampled_from(["    ", "  ", "\t"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    ends_with_newline=st.booleans(),
    comments=st.lists(st.sampled_from(["", "above", "beside"]), min_size=1, max_size=5).map(tuple),
)


def programs(models: tuple[str, ...] = OLD_MODELS) -> st.SearchStrategy[Program]:
    values = {field: st.sampled_from(list(choices)) for field, choices in FIELDS.items()}
    route = st.sampled_from(list(ROUTES))
    return st.builds(
        Program,
        model=st.sampled_from(models),
        fields=st.fixed_dictionaries({"max_tokens": values.pop("max_tokens")}, optional=values),
        reader=st.sampled_from(list(READERS)),
        routes=st.fixed_dictionaries(dict.fromkeys(("model", *FIELDS), route)),
        style=STYLES,
    )
