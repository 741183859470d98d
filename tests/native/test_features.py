"""Each feature of the kernel, on both engines."""

from typing import Annotated

import icontract
import pytest
from attrs import evolve, frozen

import verides as vd
from specs import milling_cell
from tests.native.twins import agree, natively
from verides.native import simulator

CELL = milling_cell.model()


@pytest.mark.parametrize(
    ("limits", "stop"),
    [
        ({"until": 20_000}, "time"),
        ({"until": 0}, "time"),
        ({"events": 0}, "events"),
        ({"events": 77, "until": 1e6}, "events"),
        ({"condition": lambda s: s.done == 100}, "condition"),
    ],
)
def test_each_way_to_stop(limits, stop):
    assert agree(CELL, vd.start(CELL, 5, 2), **limits)["stop"] == stop


def test_a_warm_up_and_a_state_changed_by_hand():
    warm = vd.warmed_up(natively(CELL, until=100).snapshot)
    agree(CELL, warm, until=200)
    lost = evolve(warm, state=evolve(warm.state, arrived=0))
    assert "no job is lost" in agree(CELL, lost, until=200)["violation"]


def test_parts_keep_their_own_streams_and_measures():
    found = agree(vd.compose(north=CELL, south=milling_cell.model(machines=3)), until=300)
    assert "south.wait" in found["tallies"]


@frozen
class Shop:
    up: vd.Count = 5
    down: vd.Count = 0
    crews: tuple[int, ...] = (0, 0, 0)
    shift: bool = True
    fixed: Annotated[vd.Count, vd.Capacity(10**6)] = 0


def fail(s, now):
    return evolve(s, up=s.up - 1, down=s.down + 1), [vd.count("failures")]


def with_crew(s, crew, busy):
    return evolve(s, crews=tuple(busy if k == crew else was for k, was in enumerate(s.crews)))


def assign(s, now, crew):
    return with_crew(evolve(s, down=s.down - 1), crew, 1), [vd.count("jobs", key=crew)]


def scrap(s, now):
    return evolve(s, down=s.down - 1, up=s.up + 1), []


@icontract.ensure(lambda s, result: result[0].up > s.up)
def mend(s, now, crew):
    s = with_crew(evolve(s, up=s.up + 1, fixed=s.fixed + 1), crew, 0)
    return s, [vd.observe("up", s.up, key=(crew, s.fixed % 200 - 3))]


def change_shift(s, now):
    return evolve(s, shift=not s.shift), [vd.schedule(change_shift, after=1)]


def shop(memory="enabling", first=False, **claims):
    def is_free(s, crew):
        return s.down > 0 and not s.crews[crew]

    def is_working(s, crew):
        return s.shift and s.crews[crew]

    life, repair = vd.Weibull(shape=1.5, scale=2), vd.DiscreteUniform(low=1, high=2)
    return vd.Model(
        initial=Shop(),
        events=[
            change_shift,
            vd.when(lambda s: s.shift, fail, after=life, degree=lambda s: s.up, memory=memory),
            vd.when(is_working, mend, over=3, after=repair, memory="age"),
            (
                vd.when(is_free, assign, over=3, weight=lambda s, crew: crew + 0.1, first=first),
                vd.when(lambda s: s.down > 0, scrap, weight=0.7, first=first),
            ),
        ],
        start=[vd.schedule(change_shift, after=1)],
        averages={"up": lambda s: s.up, "crew": vd.each(3, lambda s, crew: s.crews[crew])},
        **claims,
    )


@pytest.mark.parametrize(
    ("memory", "first"), [("enabling", False), ("age", True), ("resample", False)]
)
def test_timers_and_weighted_choices(memory, first):
    model = shop(
        memory,
        first,
        invariants={"timed": lambda s, pending: pending(fail) == s.up * s.shift},
        settled={"seen to": lambda s, pending: s.down == 0 and pending(mend, 7) == 0},
    )
    assert agree(model, until=500)["stop"] == "time"
    agree(model, natively(model, until=11.5).snapshot, until=30)


@pytest.mark.parametrize(
    ("kind", "claim"),
    [
        ("invariants", lambda s, pending: s.fixed < 50 or pending(mend, 2, paused=True) == 0),
        ("settled", lambda s: s.up > 2 or s.fixed < 20),
    ],
)
def test_a_broken_claim_is_told_as_the_reference_kernel_tells_it(kind, claim):
    assert '"holds" is violated' in agree(shop(**{kind: {"holds": claim}}), until=2000)["violation"]


def test_a_guard_is_not_asked_while_a_more_urgent_event_is_enabled():
    def refill(n, now):
        return 3, []

    def use(n, now):
        return n - 1, [vd.count("used")]

    events = [vd.when(lambda n: n == 0, refill), vd.when(lambda n: 6 // n > 0, use)]
    model = vd.Model(initial=3, events=events, burst_limit=100)
    assert agree(model)["totals"] == "[('used', 75.0)]"


def test_more_conditional_events_than_a_word_has_bits():
    def passing(k):
        def hop(at, now):
            return (at * 7 + k) % 70, [vd.count("hops", key=at)]

        return vd.when(lambda at: k - 1 <= at <= k + 1, hop, priority=k // 40)

    model = vd.Model(initial=63, events=[passing(k) for k in range(70)])
    assert agree(model, events=1000)["stop"] == "events"


def test_the_end_of_a_run_by_stop_or_by_an_empty_calendar():
    def count_down(n, now, *, wait=vd.draw(vd.Sequence(values=[1, 2.5, 0]))):
        if n == 10:
            return n, [vd.stop("ten"), vd.schedule(count_down)]
        return n - 2, [vd.schedule(count_down, after=wait)] if n > 2 else []

    model = vd.Model(
        initial=4,
        events=[count_down],
        start=[vd.schedule(count_down)],
        at_end={"even": lambda n: n == 0},
    )
    first = vd.start(model)
    assert agree(model, first, until=50)["stop"] == "empty"
    assert agree(model, evolve(first, state=12))["stop"] == "model"
    assert '"even" is violated' in agree(model, evolve(first, state=3))["violation"]
    assert "run out" in agree(model, evolve(first, state=100))["limit"]


def test_what_reads_one_row_is_rechecked_whenever_that_row_may_change():
    def passing(k):
        def move(places, now):
            target = (k + 1) % 6 if k else sum(places[at] * at for at in range(6)) % 6
            places = places.set(k, places[k] - 1)
            return places.set(target, places[target] + 1), []

        return vd.when(lambda places: places[k] > 0, move, after=vd.Exponential(mean=k + 1))

    model = vd.Model(
        initial=vd.Array([1, 0, 0, 2, 0, 0]),
        events=[passing(k) for k in range(6)],
        averages={"held": vd.each(6, lambda places, k: places[k]), "last": lambda p: p[p[0]]},
    )
    assert agree(model, events=1000)["stop"] == "events"


def test_a_program_too_large_to_inline(monkeypatch):
    monkeypatch.setattr(simulator, "_SMALL_PROGRAM", 0)
    model = vd.compose(cell=milling_cell.model(), shop=shop("age"))
    assert agree(model, until=200)["stop"] == "time"


@frozen
class Bins:
    stock: vd.Array[vd.Count] = vd.Array([5] * 20)


def test_a_count_in_an_array_is_checked_whichever_item_is_set():
    def take(s, now, *, at=vd.draw(vd.DiscreteUniform(low=0, high=19))):
        return Bins(s.stock.set(at, s.stock[at] - 1)), [vd.schedule(take, after=1)]

    model = vd.Model(initial=Bins(), events=[take], start=[vd.schedule(take)])
    assert "Bins.stock is never negative" in agree(model, until=200)["violation"]
