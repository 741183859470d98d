"""What a run logs between snapshots adds up to what single steps give."""

from fractions import Fraction

import pytest

import verides as vd
from tests.kernel.rigs import stepped, ticking, variate
from verides.kernel import clock, draft, firing, logbook, streams, watchdog


@pytest.mark.parametrize("most_logged", [0, 7, 1024])
def test_what_a_failing_step_has_logged_is_not_in_the_last_good_snapshot(monkeypatch, most_logged):
    turns = vd.Sequence(values=range(9))

    def beat(s, now, *, turn=vd.draw(turns), size=vd.draw(vd.Uniform(low=0, high=1))):
        own = [vd.observe("own", size, key=s), vd.count("turns", turn, key=s // 2)]
        return s + 1, [*own, vd.observe("all", size), vd.schedule(beat, after=1)]

    def inverse(s):
        return 1 / (s - fatal)

    monkeypatch.setattr(firing, "_MOST_LOGGED", most_logged)
    averages = {"n": float, "inverse": inverse}
    model = vd.Model(initial=0, events=[beat], start=[vd.schedule(beat)], averages=averages)
    for fatal in (1, 2, 5):
        good = first = vd.start(model, sketching=True)
        for _ in range(fatal - 1):
            good = vd.step(model, good)
        with pytest.raises(vd.Violation, match="no run-time error in inverse") as caught:
            vd.advance(model, first, events=9)
        assert caught.value.last_good == good
        assert len(good.statistics.tallies) == (fatal if fatal > 1 else 0)


def test_a_level_that_no_float_equals_weighs_in_quantiles_as_long_as_it_was_held():
    def beat(s, now):
        return s + 1, [vd.schedule(beat, after=1)]

    thirds = {"thirds": lambda s: Fraction(1 + (s >= 3) + (s >= 5), 3)}
    first = [vd.schedule(beat, after=1)]
    model = vd.Model(initial=0, events=[beat], start=first, averages=thirds, resolution=1)
    snapshot = vd.start(model, sketching=True)
    for _ in range(5):
        snapshot = vd.step(model, snapshot)
    assert snapshot.statistics.sketches[0].bins.weights.tolist() == [3, 2]


def test_the_logs_of_a_long_run_stay_short(monkeypatch):
    monkeypatch.setattr(firing, "_MOST_LOGGED", 10)
    model = ticking()
    working = firing.Firing(model.plan, vd.start(model, 3), None)
    for last, entries in ((2, 10), (3, 15), (4, 5), (99, 15)):  # An event logs five things.
        working.step(clock.BEYOND, last)
        assert (working.events, len(working._written)) == (last, entries)
    assert working.snapshot() == stepped(model, 99)


def test_steps_in_one_call_end_when_the_watchdog_has_a_complaint(monkeypatch):
    monkeypatch.setitem(watchdog.complaints, "another call", None)
    model = ticking()
    working = firing.Firing(model.plan, vd.start(model, 3), None)
    working.step(clock.BEYOND, 9)
    assert working.events == 1


def test_cursors_cross_blocks_and_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(logbook, "_MOST_CURSORS", 2)
    model, unit = vd.Model(initial=0), vd.Uniform(low=0, high=1)
    working = draft.Draft(model.plan, vd.start(model, 5, 2), None)
    drawn = [working.draw("a", unit) for _ in range(258)]
    assert drawn == [variate(5, 2, "a", streams.UNIFORM, k) for k in range(258)]
    for name in "bcd":
        assert working.draw(name, unit) == variate(5, 2, name, streams.UNIFORM, 0)
    assert len(working._cursors) == 2


def test_a_snapshot_shares_the_statistics_that_no_step_has_touched():
    model = ticking()
    first = vd.start(model, 3)
    assert draft.Draft(model.plan, first, None).snapshot().statistics is first.statistics


def test_a_draft_put_back_to_a_mark_draws_the_same_again():
    model, unit = vd.Model(initial=0), vd.Uniform(low=0, high=1)
    working = draft.Draft(model.plan, vd.start(model, 5, 2), None)
    working.draw("a", unit)
    mark = working.mark()
    working.draw("a", unit)
    assert dict(working.snapshot(mark).positions.items()) == {("a", "uniform"): 1}
    assert working.draw("a", unit) == variate(5, 2, "a", streams.UNIFORM, 1)
