"""The two engines agree on random models."""

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import verides as vd
from tests.generated import models
from tests.native.twins import natively, outcome, spelt_out
from verides import native

FEWER = settings(max_examples=max(1, settings().max_examples // 2))


def handing_over(model, snapshot, *, events, **limits):
    try:
        return natively(model, snapshot, events=events, **limits)
    except native.Outgrown as outgrown:
        assert "64 bits" in outgrown.reason
        left = events - (outgrown.snapshot.events - snapshot.events)
        return vd.advance(model, outgrown.snapshot, events=left, **limits)


def started(model, seed):
    try:
        return vd.start(model, seed)
    except vd.Violation:
        return None


@FEWER
@given(models(), st.integers(0, 100))
def test_both_engines_come_to_the_same_end(generated, seed):
    model = generated.model
    assume(first := started(model, seed))
    advance = handing_over if "big integers" in generated.features else natively
    limits = {"until": 20, "events": 2000}
    assert outcome(advance, model, first, **limits) == outcome(vd.advance, model, first, **limits)


@settings(max_examples=max(1, settings().max_examples // 5))
@given(models(faulty=False, without={"big integers"}), st.lists(st.integers(0, 30), max_size=8))
def test_a_run_split_between_engines_equals_the_whole(generated, lengths):
    model = generated.model
    snapshot = first = vd.start(model, 3)
    for turn, events in enumerate(lengths):
        advance = vd.advance if turn % 3 == 2 else natively
        snapshot = advance(model, snapshot, events=events).snapshot
    assert spelt_out(snapshot) == spelt_out(vd.advance(model, first, events=sum(lengths)).snapshot)
