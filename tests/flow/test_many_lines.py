"""Flows with many competing lines are lowered in another way, and must behave the same."""

from unittest.mock import patch

import pytest
from hypothesis import given

import verides as vd
from tests.flow.grammar import flows
from tests.flow.test_generated import check_against_the_oracle, examples
from tests.native.twins import agree
from verides.compiler import compile_model
from verides.compiler.listing import program_listing
from verides.compiler.model import compilation
from verides.flow import Flow, Pool, Source, use
from verides.flow.lowering import builder, doorways


def tended_line(stations):
    """Machines that block, each of which also needs one of the same operators."""
    operators, work = Pool("operators", 4), vd.DiscreteUniform(low=1, high=3)
    machines = [Pool(f"m{number}", 1, room=1, full="block") for number in range(stations)]
    steps = [use({machine: 1, operators: 1}, work) for machine in machines]
    # A deadlock would take eight jobs: four that are blocked, and four that fill the rooms.
    return Flow(Source("job", gap=1, population=7).then(*steps))


@examples(2)
@given(flows())
def test_small_flows_that_are_lowered_like_large_ones_match_the_oracle(source):
    with (
        patch.object(doorways, "MOST_LINES_SERVED_INLINE", 0),
        patch.object(builder, "MOST_LINES_ASKED_ONE_BY_ONE", 0),
    ):
        check_against_the_oracle(source)


def test_grants_by_events_give_the_same_measures_as_grants_at_the_door():
    def means():
        found = vd.run(tended_line(8), until=400, engine="reference").measures
        return {name: measure.mean for name, measure in found.items()}

    with patch.object(doorways, "MOST_LINES_SERVED_INLINE", 8):
        at_the_door = means()
    assert at_the_door["m1.blocked"] > 0
    assert means() == at_the_door


@patch.object(doorways, "MOST_LINES_SERVED_INLINE", 0)
@patch.object(builder, "MOST_LINES_ASKED_ONE_BY_ONE", 0)
@patch.object(compilation, "FEW_RULES", 0)
def test_native_equals_reference():
    agree(tended_line(2), until=100)


@patch.object(compilation, "FEW_RULES", 0)
def test_events_that_begin_one_delay_share_its_code():
    ward, stay = Pool("ward", 2), vd.Lognormal(mean=1, sd=0.5)
    model = Flow(
        *(Source(f"k{k}", rate=0.6).then(ward.use(stay, priority=k % 2)) for k in range(3))
    )
    assert program_listing(compile_model(model)).count("label='normal'") == 3
    agree(model, until=200)


@pytest.mark.slow
def test_the_code_of_a_tended_line_grows_in_proportion():
    def size(stations):
        program = compile_model(tended_line(stations))
        return sum(len(list(function.instructions)) for function in program.functions)

    assert size(14) < 2.3 * size(7)


@patch.object(doorways, "MOST_LINES_SERVED_INLINE", 0)
def test_a_door_holds_no_copy_of_the_lines_that_it_lets_go_first():
    def length(stations):
        listing = program_listing(compile_model(tended_line(stations)))
        event = listing[listing.index("\nm0+operators.done(") :]
        return event[: event.index("\nm1+operators.done(")].count("\n")

    assert length(3) == length(2)
