"""Working out a draw's ticks early changes no result."""

import pytest

import verides as vd
from tests.native.twins import agree
from verides.compiler import compile_model
from verides.native.foresight import foreseeable

SHORT, LONG = vd.Exponential(mean=0.5), vd.Exponential(mean=7.0)


def timer(after, resolution=1e-9):
    def ring(n, now):
        return n + 1, [vd.schedule(ring, after=after(n), stream="shared")]

    return vd.Model(initial=0, events=[ring], start=[vd.schedule(ring)], resolution=resolution)


def foreseen(model):
    program = compile_model(model)
    return len(foreseeable(program.events[0].fire, program.inputs))


@pytest.mark.parametrize("resolution", [1e-9, 0.25])
def test_across_the_ends_of_blocks(resolution):
    model = timer(lambda n: SHORT, resolution)
    assert foreseen(model) == 1
    assert agree(model, events=900)["positions"] == [(("shared", "exponential"), 900)]


def test_when_another_draw_takes_the_variate_that_was_foreseen():
    def ring(n, now):
        return n + 1, [vd.schedule(ring, after=SHORT, stream="shared")]

    def toll(n, now):
        return n - 1, [vd.schedule(toll, after=LONG, stream="shared")]

    model = vd.Model(initial=0, events=[ring, toll], start=[vd.schedule(ring), vd.schedule(toll)])
    assert foreseen(model) == 1
    assert agree(model, events=300)["stop"] == "events"


def test_a_law_that_follows_the_state_is_not_foreseen():
    model = timer(lambda n: vd.Exponential(mean=1.0 + n % 4))
    assert foreseen(model) == 0
    assert agree(model, events=50)["stop"] == "events"


def test_a_coming_draw_that_is_too_large_does_no_harm_before_its_turn():
    def ring(n, now, *, x=vd.draw(LONG)):
        return int(x * 4e17), [vd.schedule(ring, after=1)]

    model = vd.Model(initial=0, events=[ring], start=[vd.schedule(ring)])
    assert foreseen(model) == 1
    snapshot = vd.start(model)
    while (following := vd.advance(model, snapshot, events=1).snapshot).state < 2**63:
        snapshot = following
    assert snapshot.events > 1
    assert agree(model, events=snapshot.events)["stop"] == "events"
