"""What an adapter provides: how to recognise a library's calls, and how it spells a request."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from collections.abc import Mapping as Table
from typing import TYPE_CHECKING, NamedTuple

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.tracer.values import Args, Mapping, Opaque, Value, Values

if TYPE_CHECKING:
    from opus_migrate.lint.project import Project
    from opus_migrate.lint.request import Request
    from opus_migrate.lint.tracer.core import Tracer
    from opus_migrate.lint.tracer.replies import Part

Route = tuple[str, ...]  # The keys that lead from a call's arguments to a field.
Routes = Table[str, tuple[Route, ...]]  # A new field is written at its first route.
SAMPLING = ("temperature", "top_p", "top_k")
_BODY_FIELDS = (
    "model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "stream",
    "output_format", *SAMPLING,
)  # fmt: skip


def body_routes(*prefixes: Route, **others: tuple[Route, ...]) -> Routes:
    """Routes for a library that takes the API's own field names, under any of these keys."""
    routes = {name: tuple((*prefix, name) for prefix in prefixes) for name in _BODY_FIELDS}
    routes["effort"] = tuple((*prefix, "output_config", "effort") for prefix in prefixes)
    routes["format"] = tuple((*prefix, "output_config", "format") for prefix in prefixes)
    return routes | others


class Respelling(NamedTuple):
    """A change that has no name in the API: set a call's keyword, or wrap a value in a class."""

    site: Site
    keyword: str = ""
    value: object = None
    wrapper: str = ""  # A dotted name.


class HiddenForce(NamedTuple):
    """A tool that the library forces with no `tool_choice` in the user's code."""

    site: Site
    fixed_in: str | None  # The first release that stops doing so.
    advice: str
    respelling: Respelling | None
    package: str = ""


class Requirement(NamedTuple):
    package: str
    version: str
    reason: str


class Ignored(NamedTuple):
    """A setting that the target ignores, and the effort that comes nearest to what it meant."""

    value: Value
    name: str
    effort: str | None


class Library:
    """How a library spells requests and replies. The defaults are the API's own spelling."""

    name = ""
    package = ""
    routes: Routes = body_routes(())
    claude_only = True
    counted = True  # With an unknown model, a call of it counts as unresolved.
    certain = True  # Its faults are known to be a 400.
    dotted_ids = False
    has_ceiling = False  # It refuses a large limit on an unstreamed call with no timeout.
    sends_thinking = True  # Thinking blocks can be replayed and configured through it.
    allows_strict = True
    auto_choice: object = {"type": "auto"}
    system_style = "text"  # Or "blocks" for Converse, or "message" for a turn with that role.

    def call_method(self, t: Tracer, handle: Value, name: str, args: Args, node: ast.AST) -> Values:
        return t.unknown(node)

    def write_route(self, request: Request, field: str) -> Route | None:
        routes = self.routes.get("thinking" if field == "beta_thinking" else field)
        return routes[0] if routes else None

    def platform(self, request: Request) -> str:
        on_bedrock = request.model_id and request.model_id.on_bedrock
        return "bedrock-runtime" if on_bedrock else "api"

    def thinking_mode(self, request: Request, value: Value) -> str | None:
        """One of "disabled", "budget" and "adaptive"; None where it cannot be read."""
        kinds = {kind.literal for kind in request.child(value, "type")}
        if kinds & {"disabled", "between_tools"}:
            return "disabled"
        if "enabled" in kinds or request.child(value, "budget_tokens"):
            return "budget"
        return "adaptive" if kinds == {"adaptive"} else None

    def is_forced(self, request: Request, choice: Value) -> bool | None:
        kinds = [kind.literal for kind in request.child(choice, "type")]
        if not kinds or not all(isinstance(kind, str) for kind in kinds):
            return None
        return bool({"any", "tool"}.intersection(kinds))

    def forced_name(self, request: Request, choice: Value) -> Values:
        return request.child(choice, "name")

    def no_call_test(self, name: str, reply: Part) -> str | None:
        """Code that is true of a reply that chose to answer in text."""
        if reply.role != "message":
            return None
        reason = f'{name}["stop_reason"]' if reply.plain else f"{name}.stop_reason"
        return f'{reason} == "end_turn"'

    def role(self, request: Request, turn: Value) -> object:
        return next((role.literal for role in request.child(turn, "role")), None)

    def default_limit(self, request: Request) -> int | None:
        """The limit that is sent when none is given, if that is too small."""
        return None

    def has_timeout(self, request: Request) -> bool:
        return False

    def standing_betas(self, request: Request) -> Values:
        """The client's own beta header, which one on the request would replace."""
        return []

    def hidden_force(self, request: Request) -> HiddenForce | None:
        return None

    def requirements(self, request: Request) -> Iterator[Requirement]:
        return iter(())

    def caveats(self, request: Request) -> Iterator[str]:
        """What `fix` has to say about a request that it moves, because code cannot show it."""
        return iter(())

    def ignored_settings(self, request: Request) -> Iterator[Ignored]:
        return iter(())


class Adapter:
    """Recognises the calls of one library. Its module exports it as `ADAPTER`."""

    packages: tuple[str, ...] = ()  # Imports that never mean the project's own files.
    names: frozenset[str] = frozenset()  # The last name of each callee that it wants to see.
    needles: tuple[bytes, ...] = ()  # A file that can start one of its requests has one of these.
    lines = ""  # A pattern for the lines that can, or that import a name that can.

    def recognise(self, t: Tracer, callee: Opaque, args: Args, node: ast.AST) -> Values | None:
        raise NotImplementedError

    def read_command(self, t: Tracer, words: list[Values], node: ast.AST) -> bool:
        """Record the request that a command line makes, and say whether it makes one."""
        return False

    def config_files(self, project: Project) -> Iterable[str]:
        return ()

    def read_config(self, t: Tracer, table: Mapping) -> None:
        raise NotImplementedError
