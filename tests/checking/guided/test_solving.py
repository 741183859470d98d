import math
import time

import pytest

import verides as vd
from tests.campaigns import one_in, slow_only
from tests.checking.guided import needles
from tests.checking.models import queue
from tests.checking.proof import twins
from tests.generated import generate
from verides.checking import check, replay
from verides.checking.deciders import Faithful
from verides.checking.guided import GuidedSearch, realise
from verides.checking.guided.code import Codes
from verides.checking.guided.goals import Coverage
from verides.checking.guided.habits import Habits
from verides.checking.guided.inputs import Supply
from verides.checking.guided.machine import Machine
from verides.checking.guided.probing import Probe
from verides.checking.inquiry import Inquiry
from verides.checking.runs import Play
from verides.compiler import Purpose, compile_model
from verides.kernel import contracts

FINISH, ARRIVE = 0, 1
DEEPEST = {"balking", "long wait in a band", "sixty wait, slowly", "two queues"}


def realised(model, rules, **options):
    steps = [rule if isinstance(rule, tuple) else (rule, ..., ()) for rule in rules]
    script = realise(model, steps, time.monotonic() + 60, **options)
    if script is None:
        return None
    play = Play(model, Faithful(script.decisions)).run(script.events)
    names = [model.plan.rules[step[0]].name for step in steps]
    assert [moment.event for moment in play.moments[1:]] == names
    return play


def test_a_long_path_gets_round_numbers():
    play = realised(queue(), ([ARRIVE] * 30 + [FINISH] * 25) * 5)
    assert play.snapshot.state.waiting == 5 * 5 - 1
    assert all(round(draw.value, 1) == draw.value for draw in play.recorder.decisions)


@pytest.mark.parametrize(("arrivals", "possible"), [(4, True), (5, False)])
def test_timing_decides_which_orders_can_be(arrivals, possible):
    model = queue(vd.Uniform(low=1, high=2), vd.Constant(value=3.5))
    assert bool(realised(model, [ARRIVE] * arrivals + [FINISH])) is possible


def test_a_tie_goes_by_priority():
    model = queue(vd.DiscreteUniform(low=2, high=9), vd.Constant(value=2))
    assert realised(model, [ARRIVE, FINISH, ARRIVE])
    assert not realised(model, [ARRIVE, ARRIVE])


def test_a_gap_in_the_support_is_avoided():
    gap = vd.Discrete(chances={1: 0.5, 10: 0.5})
    model = queue(gap, vd.Uniform(low=2.2, high=2.8))
    assert realised(model, [ARRIVE, ARRIVE, ARRIVE, FINISH, FINISH, FINISH])
    assert not realised(model, [ARRIVE, ARRIVE, ARRIVE, FINISH, FINISH, ARRIVE])


def test_paused_work_keeps_its_remaining_time():
    def stop(s, now):
        return s, [vd.pause(done), vd.schedule(go, after=10)]

    def go(s, now):
        return s, [vd.resume(done), vd.schedule(bell, after=0.25)]

    def done(s, now):
        return s, []

    def bell(s, now):
        return s, []

    start = [vd.schedule(done, after=5), vd.schedule(stop, after=vd.Uniform(low=0, high=9))]
    model = vd.Model(initial=0, events=[stop, go, done, bell], start=start)
    play = realised(model, [0, 1, 2, 3])
    assert 4.75 <= play.moments[1].time <= 5
    assert play.moments[3].time == 15


def test_a_branch_on_a_draw_is_solved_for():
    def test(s, now, *, x=vd.draw(needles.UNIT)):
        return s, [vd.schedule(scrap if 0.123 < x < 0.124 else test, after=1)]

    def scrap(s, now):
        return s, [vd.schedule(test)]

    model = vd.Model(initial=0, events=[test, scrap], start=[vd.schedule(test)])
    assert realised(model, [0, 0, 1, 0, 1, 0, 0, 0, 1])


def test_the_last_step_can_be_made_to_break_a_claim():
    model = needles.cell(late=lambda wait: wait > 15)
    play = realised(model, [ARRIVE, ARRIVE, FINISH], goal="rare")
    assert play.violation.contract == "rare"
    assert not realised(model, [ARRIVE, FINISH], goal="rare")


@pytest.mark.parametrize("name", slow_only(needles.NEEDLES, DEEPEST))
def test_it_finds_what_sampling_never_meets(name):
    assert needles.searched(needles.NEEDLES[name]()).violation.contract == "rare"


@pytest.mark.parametrize("name", ["sixty wait, and a band", "one of a million", "race"])
def test_it_finds_witnesses(name):
    assert needles.searched(needles.NEEDLES[name](witness=True)).hits["rare"].moment.after.hit


def test_a_normal_input_can_make_a_negative_delay():
    play = needles.searched(needles.normal_delay(), contracts.CLOCK)
    assert play.recorder.decisions[-1].value < 0


def test_it_invents_no_draw_beyond_reach():
    model = needles.draws(lambda x, *_: x > 1000, vd.Exponential(mean=1.0))
    inquiry = Inquiry(model, 60, 0, None)
    GuidedSearch(inquiry)(0)
    assert not inquiry.violated
    assert not inquiry.obstacles


def test_check_uses_it():
    model = needles.NEEDLES["time and a draw"]()  # Exploration leaves the clock out.
    result = check(model, budget=60)["rare"]
    assert replay(model, result.counterexample.to_json()).events == 2
    assert (result.verdict, result.method) == ("violated", "solver-guided search")


def disagreement(model, seed):
    """How the run of the IR differs from the reference kernel's on the same decisions."""
    codes = Codes(compile_model(model, Purpose.ANALYSE))
    machine = Machine(model, codes, Supply({}, Habits(seed)))
    probe = Probe(machine, Coverage(lambda name: False, ())).run(40, math.inf)
    play = Play(model, Faithful(machine.decisions)).run(machine.step)
    if play.hindrance or play.events != machine.step:
        return play.hindrance or "length"
    if bool(play.violation) != bool(probe.shown):
        return play.violation or probe.shown
    ticks = getattr(machine.now, "value", machine.now)
    return None if play.violation or play.snapshot.ticks == ticks else "clock"


@pytest.mark.parametrize("name", ["preemption", "timers", "families", "parts", "reneging"])
def test_the_machine_follows_the_kernel(name):
    assert disagreement(getattr(twins, name)(), 0) is None


@pytest.mark.parametrize("seed", one_in(2, range(10)))
def test_the_machine_follows_the_kernel_on_generated_models(seed):
    assert disagreement(generate(seed).model, seed) is None
