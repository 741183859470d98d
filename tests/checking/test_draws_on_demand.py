"""Each method of the checker, on events that draw in branches and loops."""

import pytest

import verides as vd
from tests.checking.guided.needles import searched
from tests.checking.proof.rig import findings, proved
from verides.checking import check, replay
from verides.checking.exploration.method import Explorer
from verides.checking.inquiry import Inquiry
from verides.kernel.contracts import TIME_ADVANCES

COIN = vd.Bernoulli(p=0.5)


def ticking(event, **claims):
    return vd.Model(initial=0, events=[vd.when(lambda s: True, event, after=1)], **claims)


def heads(s, now, *, chance=vd.draws()):
    run = 0
    while run < 6 and chance(COIN, ("toss", run)):
        run += 1
    return run, []


HEADS = ticking(heads, invariants={"true": lambda s: s <= 6, "false": lambda s: s <= 5})


def test_induction_allows_every_turn_its_own_draw():
    assert proved(findings(HEADS)) & {"true", "false"} == {"true"}


def test_two_draws_from_one_stream_may_differ():
    def twice(s, now, *, x=vd.draw(COIN), chance=vd.draws()):
        return int(x != chance(COIN, "twice.x")), []

    assert "alike" not in proved(findings(ticking(twice, invariants={"alike": lambda s: s == 0})))


def test_exploration_takes_every_outcome():
    inquiry = Inquiry(HEADS, 60, 0, None)
    Explorer(inquiry)(0)
    (_, step) = inquiry.conclude()["false"].counterexample.steps
    assert step.draws == tuple((f"toss[{at}]", True) for at in range(6))
    assert vd.explore(ticking(heads)).states == 1  # Nothing reads the state.


def test_a_counterexample_shrinks_and_replays(search_only):
    trace = check(HEADS)["false"].counterexample
    assert trace.events == 1
    assert replay(HEADS, trace.to_json()).steps[-1].draws == trace.steps[-1].draws


def test_the_solver_finds_a_narrow_band_behind_a_branch():
    def probe(s, now, *, chance=vd.draws()):
        if chance(vd.Bernoulli(p=0.01), "rare"):
            return int(3.14 < chance(vd.Exponential(mean=1 + s), ("size", s)) < 3.140001), []
        return s, []

    play = searched(ticking(probe, invariants={"rare": lambda s: s == 0}))
    assert [drawn.stream for drawn in play.violation.draws] == ["rare", "size[0]"]


@pytest.mark.parametrize(("always", "ends"), [(True, True), (False, False)])
def test_luck_counts_only_where_the_draw_is_made(always, ends):
    def again(s, now, *, chance=vd.draws()):
        delay = chance(vd.DiscreteUniform(low=0, high=3)) if always or s else 0
        return s, [vd.schedule(again, after=delay)]

    model = vd.Model(initial=0, events=[again], start=[vd.schedule(again)])
    assert (TIME_ADVANCES in proved(findings(model))) is ends


def test_a_fresh_key_starts_a_sequence_afresh():
    gaps = vd.Sequence(values=[0], then=vd.DiscreteUniform(low=1, high=3))

    def again(s, now, *, chance=vd.draws()):
        return s + 1, [vd.schedule(again, after=chance(gaps, ("gap", s)))]

    model = vd.Model(initial=0, events=[again], start=[vd.schedule(again)])
    assert TIME_ADVANCES not in proved(findings(model))
