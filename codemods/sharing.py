"""Which requests a piece of code takes part in, and so whether it is safe to edit."""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from opus_migrate.lint.files.source import Site
from opus_migrate.lint.program import Program
from opus_migrate.lint.request import Request
from opus_migrate.lint.tracer.paths import negated
from opus_migrate.lint.tracer.units import is_test
from opus_migrate.lint.tracer.values import Container, Value, children

Alike = Callable[[Request], bool]
MAX_DEPTH = 16


def _sent(request: Request) -> Iterator[Value]:
    level, seen = [request.root, request.model, *request.library.standing_betas(request)], set()
    denied = negated(request.context)
    for _ in range(MAX_DEPTH):
        level = [value for value in dict.fromkeys(level) if denied.isdisjoint(value.when)]
        yield from level
        fresh = [value.thing for value in level if value.thing not in seen]
        seen.update(fresh)
        level = [child for thing in dict.fromkeys(fresh) for child in children(thing)]


class Sharing:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._answers: dict[ast.AST, bool] = {}
        self._other_uses: dict[Site, bool] = {}

    @cached_property
    def _index(self) -> dict[ast.AST, dict[Request, None]]:
        index: dict[ast.AST, dict[Request, None]] = defaultdict(dict)
        for request in self.program.requests:
            call = request.call
            nodes = [
                call.site.node,
                call.arguments.site.node,
                *(step.site.node for step in call.stack),
            ]
            nodes += [use.site.node for use in request.uses("bind", "read")]
            for value in _sent(request):
                nodes += [hop.node for hop in value.trail()]
                nodes += [value.thing.site.node] if isinstance(value.thing, Container) else []
            for node in nodes:
                index[node][request] = None
        return index

    def requests(self, node: ast.AST) -> list[Request]:
        return list(self._index.get(node, ()))

    def reads_of(self, entry: ast.AST) -> list[Site]:
        """Where a setting is looked up by its key, other than on its way to a request."""
        reads = (read for trace in self.program.traces for read in trace.setting_reads)
        return [site for node, site in reads if node is entry and site.node not in self._index]

    def is_exclusive(self, node: ast.AST, alike: Alike | None = None) -> bool:
        """Whether every request that this takes part in is migrating, and is `alike`."""
        if node not in self._answers:
            is_foreign = any(node in trace.foreign_limits for trace in self.program.traces)
            self._answers[node] = not is_foreign and all(r.is_checked for r in self.requests(node))
        return self._answers[node] and (not alike or all(map(alike, self.requests(node))))

    def has_other_uses(self, origin: Site) -> bool:
        """Whether a number's name is also computed with, or sets a limit that is not traced."""
        if origin not in self._other_uses:
            self._other_uses[origin] = any(map(self._is_other_use, self._loads(origin)))
        return self._other_uses[origin]

    def _loads(self, origin: Site) -> Iterator[Site]:
        statement = origin.statement if origin.source.is_python else None
        if (
            not isinstance(statement, ast.Assign | ast.AnnAssign)
            or statement.value is not origin.node
        ):
            return
        target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
        name, project = getattr(target, "id", getattr(target, "attr", "")), self.program.project
        scopes = [origin.at(origin.scope if isinstance(target, ast.Name) else origin.source.tree)]
        if name and isinstance(origin.source.parents[statement], ast.Module):
            word, module = name.encode(), origin.source.path.stem.encode()
            for path, data in project.python.items():
                imports_it = word in data and module in data and b"\n" + word not in data
                if imports_it and not is_test(path, project.options.root):
                    scopes.append(Site(source := project.source(path), source.tree))
        for scope in scopes if name else ():
            for node in ast.walk(scope.node):
                is_load = isinstance(getattr(node, "ctx", None), ast.Load)
                if is_load and getattr(node, "id", getattr(node, "attr", "")) == name:
                    yield scope.at(node)

    def _is_other_use(self, load: Site) -> bool:
        parent = load.parent
        if load.node in self._index:
            return False
        if isinstance(parent, ast.keyword):
            callee = load.outer.outer.code.partition("(")[0]
            return (
                callee.rpartition(".")[2].lower().startswith(("creat", "generat", "chat", "split"))
            )
        return isinstance(parent, ast.BinOp | ast.Slice | ast.UnaryOp) or (
            isinstance(parent, ast.Compare) and "output_tokens" not in ast.unparse(parent)
        )
