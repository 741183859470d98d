"""Each model is proved in full, with a certificate that cvc5 accepts, and its twin is not."""

import pytest

import verides as vd
from tests.campaigns import slow_only
from tests.checking.proof.rig import BUDGET, findings, gave_up, proved, recheck, safety
from tests.checking.proof.twins import TWINS
from verides.checking.proof.attempt import Attempt
from verides.checking.proof.encoding import encodings
from verides.checking.proof.survey import Effort
from verides.compiler import Purpose, compile_model
from verides.kernel import stopwatch
from verides.kernel.step import start, step

HARD_TO_PROVE = {
    *("backlog", "batches", "blocking_line", "first_idle", "impatience", "indexed_line"),
    *("preemptive_priorities", "reorder_point", "retrying", "shared_units", "shop"),
    *("cut_from_the_middle", "granting_loop", "lots_on_a_shelf", "mass_action", "shuttle"),
    *("epidemic", "rates_that_overflow", "rates_that_underflow", "three_reactions"),
}
# Every attempt on these takes seconds, so `make test` makes only the first.
HARD_TO_GIVE_UP = [
    *("batches", "blocking_line", "first_idle", "impatience", "indexed_line"),
    *("preemptive_priorities", "reorder_point", "retrying", "search_in_a_claim"),
    *("search_in_an_event", "shared_units"),
    *("cut_from_the_middle", "granting_loop", "looked_for_twice", "lots_on_a_shelf"),
    *("overdrawn", "shuttle"),
    *("epidemic", "rates_that_overflow", "rates_that_underflow", "shares_of_a_total"),
]


@pytest.mark.parametrize("name", slow_only(TWINS, HARD_TO_PROVE))
def test_the_model_is_proved(name):
    model = TWINS[name][0]()
    found = findings(model)
    assert not found.obstacles
    assert proved(found) >= safety(model)
    for certificate in {proof.certificate for proof in found.proofs.values()} - {None}:
        assert set(recheck(certificate)) <= {"unsat"}


# With facts about floats, the search on this one takes minutes to give up.
@pytest.mark.parametrize(
    "name", slow_only([name for name in TWINS if name != "three_reactions"], HARD_TO_GIVE_UP)
)
def test_its_broken_twin_is_not(name):
    assert_not_proved(name)


@pytest.mark.parametrize("name", [*HARD_TO_GIVE_UP, "three_reactions"])
def test_a_hard_twin_is_not_proved_at_the_first_attempt(name):
    assert_not_proved(name, attempts=1)


def test_a_broken_race_is_not_proved_from_its_counts_alone():
    build, breaks = TWINS["three_reactions"]
    model, deadline = build(broken=True), stopwatch.now() + BUDGET
    program = compile_model(model, Purpose.ANALYSE)
    (state,) = encodings(program, model.initial, Effort.RELATIONAL, deadline)
    attempt = Attempt(model, state, Effort.RELATIONAL, deadline, counts_only=True)
    assert not attempt.prove([breaks])
    assert "step can break it" in attempt.obstacles[breaks]


def assert_not_proved(name, attempts=None):
    build, breaks = TWINS[name]
    model = build(broken=True)
    assert any(first_violation(model, seed) == breaks for seed in range(50))
    found = findings(model, names=[breaks], attempts=attempts)
    assert breaks not in found.proofs
    assert breaks in found.obstacles
    assert not gave_up(found)


def first_violation(model, seed):
    try:
        snapshot = start(model, seed)
        while snapshot and snapshot.events < 500:
            snapshot = step(model, snapshot)
    except vd.Violation as violation:
        return violation.contract
    return None
