"""Replications that never leave native code are those of the reference kernel."""

import pytest
from hypothesis import given, settings

import verides as vd
from tests.generated import models
from verides import native
from verides.experiments import simulate
from verides.kernel.advance import Limits

LENGTHS = [
    {"until": 20},
    {"until": 20, "warmup": 3},
    {"until": 0},
    {"events": 25},
    {"events": 40, "warmup": 1},
]


def outcome(model, engine, **length):
    try:
        result = simulate(model, vd.Experiment(reps=3, seed=5, **length), engine=engine)
    except (vd.ModelError, vd.LimitError) as error:
        return str(error)
    listed = [
        (r.stop, r.time, r.events, r.measures, r.stopped, r.random) for r in result.replications
    ]
    return repr(listed), str(result.violation)


@settings(max_examples=settings.default.max_examples // 4)
@given(models())
def test_generated_models(generated):
    for length in LENGTHS:
        assert outcome(generated.model, "auto", **length) == outcome(
            generated.model, "reference", **length
        )


def tick(n, now, *, size: int = vd.draw(vd.DiscreteUniform(low=0, high=3))):
    effects = [vd.observe("size", size, key=size), vd.count("ticks")]
    again = vd.schedule(tick, after=vd.DiscreteUniform(low=0, high=2), stream=("gap", size))
    return n + size, [*effects, vd.stop("full") if n == 30 else again][: 2 + (n != 29)]


TICKING = vd.Model(
    initial=0,
    events=[tick],
    start=[vd.schedule(tick, after=vd.Exponential(mean=1)), vd.count("ticks", 10)],
    averages={"level": lambda n: n},
)


def is_past_twenty(n):
    return n > 20


@pytest.mark.parametrize("length", [*LENGTHS, {"until": 99}, {"condition": is_past_twenty}])
def test_each_way_of_stopping(length):
    assert outcome(TICKING, "native", **length) == outcome(TICKING, "reference", **length)


def test_a_sound_run_needs_no_snapshot():
    limits = Limits.of(TICKING, vd.start(TICKING), None, 5, None)
    assert native.load(TICKING).lend(0, 0, False, None).reach(limits).events == 5


def ring(n, now, number: int):
    return n + 1, [vd.observe("rung", now, key=number % 3), vd.count("rings", key=number)]


CROWDED = vd.Model(
    initial=0,
    events=[ring],
    start=[
        *(vd.schedule(ring, number, after=vd.Exponential(mean=5)) for number in range(30)),
        *(vd.observe("rung", -1.0, key=1), vd.count("rings", 7, key=4), vd.count("begun")),
    ],
    averages={"level": lambda n: n},
)


@pytest.mark.parametrize(
    "length", [*LENGTHS, {"until": 99}, {"condition": is_past_twenty}, {"events": 0}]
)
def test_a_run_that_only_the_kernel_can_start(length):
    assert native.load(CROWDED).lend(0, 0, False, None) is None
    assert outcome(CROWDED, "native", **length) == outcome(CROWDED, "reference", **length)


def test_a_claim_that_would_raise_before_the_instant_settles_is_not_asked_then():
    def empty(n, now):
        return 0, [vd.schedule(fill)]

    def fill(n, now):
        return 2, [vd.schedule(empty, after=1)]

    model = vd.Model(
        initial=2,
        events=[fill, empty],
        start=[vd.schedule(empty, after=1)],
        settled={"divides": lambda n: 4 // n == 2, "full": lambda n: n == 2},
    )
    limits = Limits.of(model, vd.start(model), 10, None, None)
    assert native.load(model).lend(0, 0, False, None).reach(limits).events == 20
