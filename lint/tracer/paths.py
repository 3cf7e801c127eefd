"""Path conditions: which branches were taken to get here.

A literal is a number that stands for the outcome of one test, and its negation for the other
outcome. A guard is a set of literals that all hold. Values carry guards, which is how a setting
stays tied to the model that it is sent with.
"""

from __future__ import annotations

from functools import lru_cache
from operator import neg

Guard = frozenset[int]
ALWAYS: Guard = frozenset()
Cases = dict[int, set[Guard]]  # For a literal, the ways in which it can hold, if there are few.
MIGRATED = 1  # The literal for "the old model IDs have been replaced by the target".


@lru_cache(maxsize=4096)
def both(first: Guard, second: Guard) -> Guard:
    """Shared, because equal guards would otherwise take more memory than their values."""
    return first | second


@lru_cache(maxsize=4096)
def negated(guard: Guard) -> Guard:
    return frozenset(map(neg, guard))


def compatible(first: Guard, second: Guard) -> bool:
    if len(first) > len(second):
        first, second = second, first
    return not first or second.isdisjoint(negated(first))


def can_hold(literals: Guard, context: Guard, cases: Cases, depth: int = 3) -> bool:
    """Whether each literal has a way to hold here. `compatible` sees only what all ways share."""
    return not depth or all(
        any(
            compatible(way, context) and can_hold(way - context, context | way, cases, depth - 1)
            for way in cases[literal]
        )
        for literal in literals
        if literal in cases
    )


class Branch:
    """One step of the current path, with the literals of the way not taken."""

    __slots__ = ("denied", "guard", "literals", "opposite", "other_ends", "parent")

    def __init__(
        self,
        parent: Branch | None = None,
        literals: Guard = ALWAYS,
        opposite: Guard = ALWAYS,
        other_ends: bool = False,
    ) -> None:
        self.parent, self.literals, self.opposite = parent, literals, opposite
        self.other_ends = other_ends  # The way not taken leaves the function.
        self.guard: Guard = literals | parent.guard if parent else literals
        denied = frozenset(map(neg, literals))
        self.denied: Guard = denied | parent.denied if parent else denied

    def escapes(self, since: Guard, local: bool) -> list[Guard]:
        """Each way to have missed this point, starting from where `since` held."""
        steps = []
        step = self
        while step.parent and not step.guard <= since:
            if not (step.literals <= since or (local and step.other_ends)):
                steps.append(step.parent.guard | step.opposite)
            step = step.parent
        return [way for way in steps if compatible(way, since)]
