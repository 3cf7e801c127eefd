"""Findings depend on what a request sends, not on where or how that is written."""

import pytest
from hypothesis import given

from .generator import FIELDS, OLD_MODELS, Program, Style, programs
from .routes import ROUTES
from .running import examples, rules_broken

ALL_MODELS = (*OLD_MODELS, "claude-opus-5-5", "claude-sonnet-4-6")


def by_route(route):
    return dict.fromkeys(("model", *FIELDS), route)


@examples(200)
@given(programs(ALL_MODELS))
def test_the_faults_that_were_built_in_are_found(program):
    assert rules_broken(program.files()) == program.faults


@examples(100)
@given(programs(ALL_MODELS))
def test_moving_values_changes_no_finding_and_no_note(program):
    plain = program._replace(routes=by_route("inline"), style=Style())
    assert rules_broken(program.files(), notes=True) == rules_broken(plain.files(), notes=True)


@pytest.mark.parametrize("route", ROUTES)
def test_each_route_carries_every_fault(route):
    fields = {field: next(iter(values)) for field, values in FIELDS.items()}
    program = Program("claude-opus-5", fields, "reply.content[0].text", by_route(route), Style())
    assert rules_broken(program.files()) == program.faults
