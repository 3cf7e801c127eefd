"""Drops the requests that exist only because code was traced with no caller in view."""

import ast
from collections import defaultdict

from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.records import Step, Trace
from opus_migrate.lint.tracer.values import Value, descendants


def _lone_method(stack: tuple[Step, ...]) -> ast.AST | None:
    """The method at the bottom of a stack, if the tracer entered it with no call to it."""
    match stack[:1]:
        case [Step(_, ast.FunctionDef() | ast.AsyncFunctionDef() as function) as step]:
            is_method = any(parameter.arg == "self" for parameter in function.args.args[:1])
            return function if is_method and not step.is_call else None
    return None


class Guarded:
    """A method that another calls, as under `if self.provider == ...`, gets only some models.

    Traced by itself it seems to get every model that its object can have.
    """

    def __init__(self, traces: list[Trace]) -> None:
        entered: dict[ast.AST, set[ast.AST]] = defaultdict(set)
        for bottom, function in (pair for trace in traces for pair in trace.reached):
            if method := _lone_method((bottom,)):
                entered[method].add(function)
        self._called = {
            inner
            for method, functions in entered.items()
            for inner in functions
            if inner is not method and method not in entered.get(inner, ())
        }

    def is_guess(self, stack: tuple[Step, ...], model: Value) -> bool:
        """Whether the model is just the object's own, in such a method traced by itself."""
        method, origin = _lone_method(stack), model.origin
        if method is None or method not in self._called:
            return False
        inside = [hop.node for hop in model.trail() if method in hop.source.ancestors(hop.node)]
        is_plain = all(isinstance(node, ast.Name | ast.Attribute) for node in inside)
        is_state = any(ast.unparse(node).startswith("self.") for node in inside)
        return is_plain and is_state and method not in origin.source.ancestors(origin.node)

    def without_guesses(self, requests: list[Request]) -> list[Request]:
        guesses = {r for r in requests if self.is_guess(r.call.stack, r.model)}
        others = [request for request in requests if request not in guesses]
        sure = {(request.site, request.model.origin) for request in others}
        sent = {origin for _, origin in sure}
        passed = (
            {hop.node for request in others for hop in request.model.trail()} if guesses else ()
        )

        def is_ruled_out(request: Request) -> bool:
            """Callers send this ID elsewhere, and only other models through the same attribute."""
            origin = request.model.origin
            reads = (h.node for h in request.model.trail() if isinstance(h.node, ast.Attribute))
            return origin in sent and (request.site, origin) not in sure and next(reads) in passed

        return [r for r in requests if r not in guesses or not is_ruled_out(r)]


def without_stand_ins(requests: list[Request]) -> list[Request]:
    """Drop the unresolved requests that only stand for others that are known."""
    resolved = {r.site for r in requests if r.status != "unresolved"}
    resolved |= {r.call.arguments.site for r in requests if r.status != "unresolved"}

    def is_stand_in(request: Request) -> bool:
        model = request.model.thing
        given = request.call.models or descendants([request.root], 2)
        is_open = any(getattr(value.thing, "is_open", False) for value in given)
        return getattr(model, "is_override", False) or (is_open and request.has_callers)

    kept = [r for r in requests if r.status != "unresolved" or not is_stand_in(r)]
    covered = resolved | {request.site for request in kept}
    last_resort = {r.site: r for r in requests if not {r.site, r.call.arguments.site} & covered}
    return kept + list(last_resort.values())
