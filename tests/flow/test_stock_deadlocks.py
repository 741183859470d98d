"""Circular waits through a stock. Whoever is said to be stuck must never go on."""

import random

import pytest
from attrs import evolve

import verides as vd
from verides.flow import Flow, Pool, Source, Stock, batch, delay, repeat, spawn, when
from verides.flow.lowering.census import waiting

NAME = "no deadlock over fitter, parts"
fitter, parts = Pool("fitter"), Stock("parts", 0, capacity=2)


def outcome(*sources):
    try:
        vd.run(Flow(sources), until=50, engine="reference")
    except vd.Violation as violation:
        return violation.contract, violation.time


def orders(at):
    return Source("order", times=[at]).then(fitter.seize(), parts.take())


def test_one_who_holds_the_maker_of_what_it_waits_for_is_stuck():
    assert outcome(orders(1), Source("blank", gap=5).then(fitter.use(1), parts.put())) == (NAME, 1)


def test_one_who_holds_what_empties_a_full_stock_is_stuck():
    makers = Source("blank", gap=1).then(fitter.seize(), parts.put())
    assert outcome(makers, Source("order", gap=9).then(fitter.use(1), parts.take())) == (NAME, 3)


@pytest.mark.parametrize(
    "steps",
    [
        [fitter.use(1), delay(9), parts.put()],  # One is on its way.
        [delay(9), fitter.use(1, patience=1, reneged=[]), parts.put()],
        [delay(9), fitter.use(1, patience=1, reneged=parts.put())],
        [delay(9), parts.put(), fitter.use(1), parts.put()],
    ],
)
def test_a_stock_that_can_still_be_filled_is_no_deadlock(steps):
    assert outcome(orders(3), Source("blank", times=[1]).then(steps)) is None


@pytest.mark.slow
def test_the_check_tells_a_circle_that_can_close_from_one_that_cannot():
    blanks = Source("blank", rate=1).then(fitter.use(1), parts.put(balk=True))
    for population, verdict in ((1, "proved"), (2, "violated")):
        model = Flow(
            blanks.then(delay(1)),
            Source("order", population=population).then(fitter.seize(), parts.take(), delay(1)),
        ).origin.rebuilt({"fitter.units": 2})
        found = {each["name"]: each["verdict"] for each in vd.check(model).to_json()["properties"]}
        assert found[NAME] == verdict


def _steps(pick, pools, stocks, depth):
    def inner():
        return _steps(pick, pools, stocks, depth - 1)

    def one():
        pool, stock, time = pick.choice(pools), pick.choice(stocks), vd.Exponential(mean=1)
        rank = pick.randint(0, 1)
        plain = [
            lambda: pool.use(time, priority=rank),
            lambda: [pool.seize(), stock.take(pick.randint(1, 2)), pool.release()],
            lambda: [pool.seize(), stock.put(pick.randint(1, 2)), pool.release()],
            lambda: [pool.use(time), delay(time), stock.put()],
            lambda: [pool.use(time), stock.take()],
        ]
        nested = [
            lambda: when(vd.Bernoulli(p=0.5), inner()),
            lambda: repeat(inner(), times=2),
            lambda: spawn(inner()),
            lambda: batch(2, inner()),
            lambda: pool.use(time, patience=1, reneged=inner()),
            lambda: pool.use(time, priority=2, preempted=inner()),
        ]
        return pick.choice(plain + nested * depth)()

    return [one() for _ in range(pick.randint(1, 2))]


def _is_named_rightly(seed):
    """Whether a deadlock through a stock was named. If so, the run goes on without the claim."""
    pick = random.Random(seed)
    pools = [Pool(name, pick.randint(1, 2)) for name in "ab"[: pick.randint(1, 2)]]
    stocks = [Stock("s", pick.randint(0, 2), capacity=3, overtaking=pick.random() < 0.3)]
    model = Flow(Source(name, rate=0.4).then(_steps(pick, pools, stocks, 1)) for name in "xy")
    if not any(name.endswith(", s") for name in model.invariants):
        return False
    try:
        vd.advance(model, vd.start(model, seed), events=150)
    except vd.Violation as violation:
        assert violation.contract.startswith("no deadlock")
        free = evolve(model, invariants={})
        end = vd.advance(free, vd.start(free, seed), events=violation.last_good.events + 200)
        circle = model.invariants[violation.contract].__falsity__.__self__
        stuck = [ln for ln in circle.lines if ln.has_any(violation.state)]
        stuck = [ln for ln in stuck if waiting(ln, violation.state) in violation.detail]
        assert stuck
        for line in stuck:
            assert set(line.waiters(violation.state)) <= set(line.waiters(end.snapshot.state))
        return violation.contract.endswith(", s")
    return False


@pytest.mark.parametrize("flows", [40, pytest.param(2000, marks=pytest.mark.slow)])
def test_nobody_who_is_said_to_be_stuck_goes_on(flows):
    assert sum(map(_is_named_rightly, range(flows))) >= flows / 20
