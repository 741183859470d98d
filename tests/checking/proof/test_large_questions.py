"""The short cuts that the solver takes on a large model change no answer."""

import random
import time

import pytest
from attrs import frozen

import verides as vd
from tests.checking.proof.rig import findings
from verides.checking import proof
from verides.checking.proof.conditions import in_groups
from verides.checking.proof.horn import Application, Goal, Predicate
from verides.checking.proof.inference import Inference
from verides.checking.proof.locality import local_part
from verides.checking.proof.smtlib import Lemmas
from verides.checking.proof.solver import OutOfTime, Solver
from verides.checking.proof.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    all_of,
    equal,
    implies,
    ite,
    mentioned,
    total,
    variable,
)
from verides.compiler import Purpose, compile_model
from verides.flow import Flow, Pool, Source

LEVELS = [variable(f"level {at}", INT) for at in range(300)]
RISING = tuple(LEVELS[at] < LEVELS[at + 1] for at in range(299))


@pytest.fixture
def solver(monkeypatch):
    monkeypatch.setattr("verides.checking.proof.solver._MANY", 200)
    return Solver(time.monotonic() + 600, Lemmas())


def test_a_wide_condition_is_cut_down_to_what_bears_on_the_point():
    condition, point = all_of(level >= 0 for level in LEVELS[::10]), LEVELS[11] <= 0
    assert local_part(RISING, [condition, point]) == [*RISING[9:12], LEVELS[10] >= 0, point]


@pytest.mark.parametrize(("most", "possible"), [(14, False), (15, True)])
def test_what_is_left_out_at_first_still_counts(solver, most, possible):
    condition = all_of(level >= 0 for level in LEVELS[::16])
    assert solver.satisfy(RISING, [condition, LEVELS[15] <= most]) is possible


def test_a_fact_that_is_withdrawn_no_longer_counts(solver):
    chance = random.Random(0)
    for _ in range(12):
        gap, low = chance.randrange(299), chance.randrange(290)
        for standing in (RISING, RISING[:gap] + RISING[gap + 1 :]):
            for start in (low, min(gap, 289)):
                is_cut = standing is not RISING and start <= gap < start + 10
                assert solver.satisfy(standing, [LEVELS[start + 10] <= LEVELS[start]]) is is_cut


def test_like_parts_share_an_answer_and_each_names_its_own_switches():
    solver = Solver(time.monotonic() + 600, Lemmas(), recalls=True)
    switches = [variable("switch", BOOL) for _ in RISING]
    standing, work = tuple(map(implies, switches, RISING)), set()
    for at in range(10, 200, 10):
        assert solver.refute(standing, [LEVELS[at + 1] <= LEVELS[at]], switches)
        assert solver.core == [switches[at]]
        work.add(solver.work)
    assert len(work) == 1
    assert not solver.refute(standing, [LEVELS[11] <= LEVELS[10] + 1], switches)
    assert not solver.refute(standing, [LEVELS[11] <= LEVELS[10]], switches[11:])


def test_parts_whose_ranges_differ_share_no_answer():
    solver = Solver(time.monotonic() + 600, Lemmas(), recalls=True)
    for most in (4, 5, 4):
        capped = variable("capped", INT, 0, most)
        assert solver.refute(RISING, [capped >= LEVELS[9], LEVELS[8] >= 4]) is (most == 4)


@pytest.mark.parametrize(("added", "is_kept"), [(1, True), (2, False)])
def test_a_long_equation_is_kept_just_if_its_changes_cancel(solver, added, is_kept):
    fact, moves, (a, b) = equal(total(LEVELS), 7), LEVELS[0] > 0, LEVELS[:2]
    changes = {a: ite(moves, a - 1, a), b: ite(moves, b + added, b)}
    kept = Application(Predicate("the state", tuple(LEVELS)), changes).keeps(fact)
    assert mentioned(kept) <= {a, b}
    assert solver.refute((), [fact, ~kept]) is is_kept


@pytest.mark.parametrize("steps", [2, 30])
def test_each_goal_is_in_one_group_with_those_of_its_contract(steps):
    goals = [
        Goal(contract, f"step {at % steps}", "", None, TRUE, TRUE, at > 0)
        for contract in "ab"
        for at in range(2 * steps)
    ]
    groups = list(in_groups(goals))
    assert sorted(goals.index(goal) for group in groups for goal in group) == [*range(4 * steps)]
    assert all(len({(goal.contract, goal.from_state) for goal in group}) == 1 for group in groups)


def test_time_that_runs_out_among_floats_costs_only_what_rests_on_them(monkeypatch):
    solve, calls = Inference._solve, []

    def cut_short(self, candidates):
        calls.append(candidates)
        if len(calls) == 1:
            return solve(self, candidates)
        self._earlier, self.facts = dict(self.facts), dict.fromkeys(self.facts, (FALSE,))
        raise OutOfTime

    monkeypatch.setattr(Inference, "_solve", cut_short)
    job = Source("job", rate=1).then(Pool("desk").use(vd.Exponential(mean=1)))
    model = Flow(job, invariants={"false": lambda w: w.waiting("desk") < 9})
    names = ["desk: units in use are held", "no run-time error in desk.done", "false"]
    program = compile_model(model, Purpose.ANALYSE)
    found = proof.prove(model, program, names, time.monotonic() + 600)
    assert len(calls) > 1
    assert names[0] in found.proofs
    assert "false" not in found.proofs


def parcels(miscounted):
    """`urgent` counts a flag, and the claim looks for that flag among the pending events."""

    @frozen
    class Depot:
        urgent: int = 0

    def send(s, now, *, is_urgent=vd.draw(vd.Bernoulli(p=0.5))):
        delay = vd.Exponential(mean=1)
        effects = [vd.schedule(send, after=delay), vd.schedule(deliver, is_urgent, after=delay)]
        return Depot(s.urgent + (is_urgent or miscounted)), effects

    def deliver(s, now, is_urgent):
        return Depot(s.urgent - is_urgent), []

    claims = {"counted": lambda s, pending: s.urgent == pending(deliver, True)}
    start = [vd.schedule(send)]
    return vd.Model(initial=Depot(), events=[send, deliver], start=start, invariants=claims)


@pytest.mark.parametrize("miscounted", [False, True])
def test_what_a_lean_encoding_leaves_out_is_taken_up_at_the_same_effort(monkeypatch, miscounted):
    monkeypatch.setattr("verides.checking.proof.encoding._MANY_TOTALS", 1)
    found = findings(parcels(miscounted), attempts=1)
    assert ("counted" in found.proofs) is not miscounted
    assert ("counted" in found.obstacles) is miscounted


def test_a_brief_question_that_is_cut_short_refutes_nothing(solver):
    impossible = [LEVELS[40] <= LEVELS[0]]
    solver._full.set("rlimit", 1)
    assert not solver.refute(RISING[:40], impossible, is_brief=True)
    assert solver.refute(RISING[:40], impossible)
