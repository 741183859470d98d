"""Large families, of which the native engine asks only some members, on both engines."""

import random

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.campaigns import slow
from tests.native.twins import agree, natively, outcome, spelt_out
from verides.compiler import compile_model

GAP = vd.Exponential(mean=1.0)


@frozen
class Board:
    tokens: vd.Array[vd.Count]
    links: vd.Array[int]
    spare: vd.Array[vd.Count]
    is_open: bool = True


def board(size, seed):
    """Random arcs, and guards that read rows in each way that the engine tells apart."""
    rng = random.Random(seed)
    places = size + rng.choice([0, 3])

    def arcs():
        return tuple(tuple(rng.sample(range(places), rng.randint(1, 3))) for _ in range(size))

    inputs, outputs, anywhere = arcs(), arcs(), vd.DiscreteUniform(low=0, high=places - 1)
    weights = tuple(rng.choice([1, 2, 7, rng.choice([1, 0.3])]) for _ in range(size))
    readings = [
        lambda s, k: s.tokens[k],
        lambda s, k: min(s.tokens[place] for place in inputs[k]),
        lambda s, k: s.tokens[s.links[k]],
        lambda s, k: s.tokens[k - 1] and s.tokens[k],
        lambda s, k: s.tokens[2] + s.spare[k],
        lambda s, k: s.tokens[k] * s.is_open,
        lambda s, k: s.spare[s.links[s.links[k]]],
    ]
    ready, busy, degree, level, other = rng.choices(readings, k=5)

    def move(s, now, k):
        tokens = s.tokens
        for place in inputs[k]:
            tokens = tokens.set(place, max(tokens[place] - 1, 0))
        for place in outputs[k]:
            tokens = tokens.set(place, (tokens[place] + 1) % 3)
        return evolve(s, tokens=tokens), [vd.count("moves", key=k)]

    def take(s, now, k):
        spare = s.spare.set(k, 0).set(inputs[k][0], 0)
        return evolve(s, spare=spare), [vd.observe("taken", k)]

    def tidy(s, now):
        return evolve(s, spare=s.spare.set(0, 0)), [vd.count("tidied")]

    def stir(s, now, *, a=vd.draw(anywhere), b=vd.draw(anywhere)):
        spare = s.spare
        for step in range(b % 5):
            spare = spare.set(a - step, 1)
        s = evolve(s, links=s.links.set(a, b), tokens=s.tokens.set(b, 2), spare=spare)
        s = evolve(s, is_open=s.is_open != (a % 4 == 0))
        alter = [vd.cancel(ring, b), vd.pause(ring, a), vd.resume(ring, a - 1)][(a + b) % 3]
        return s, [vd.schedule(stir, after=0.05), vd.schedule(ring, a, after=GAP), alter]

    def ring(s, now, k):
        return s, []

    def swap(s, now):
        swapped = Board(s.spare, s.links, s.tokens, not s.is_open)
        return swapped, [vd.schedule(swap, after=0.7), vd.cancel(ring)]

    memory = rng.choice(["enabling", "age", "resample"])
    limit = rng.choice([2, 4, 99])
    return vd.Model(
        initial=Board(
            vd.Array(rng.randint(0, 2) for _ in range(places)),
            vd.Array(rng.randrange(places) for _ in range(places)),
            vd.Array(rng.randint(0, 1) for _ in range(places)),
        ),
        events=[
            (
                vd.when(lambda s: s.spare[0], tidy, weight=rng.choice([3, 0.5])),
                vd.when(
                    lambda s, k: s.spare[k] and ready(s, k),
                    take,
                    over=size,
                    weight=lambda s, k: weights[k],
                ),
            ),
            vd.when(busy, move, over=size, after=GAP, degree=degree, memory=memory),
            *(stir, ring, swap),
        ],
        start=[vd.schedule(stir), vd.schedule(swap, after=0.3)],
        invariants={
            "timers": vd.each(
                size, lambda s, k, pending: pending(move, k) == (busy(s, k) and degree(s, k))
            ),
            "rings": vd.each(size, lambda s, k, pending: pending(ring, k) + level(s, k) <= limit),
        },
        settled={"rested": vd.each(size, lambda s, k: level(s, k) + other(s, k) <= limit)},
        averages={
            "level": vd.each(size, level),
            "plain": lambda s: s.tokens[1],
            "other": vd.each(size, other),
        },
    )


def boards(size, seeds):
    for seed in seeds:
        try:
            yield (model := board(size, seed)), vd.start(model, seed)
        except vd.Violation:
            continue


@pytest.mark.parametrize(
    ("size", "seeds"),
    [
        (5, range(2)),
        (70, range(8, 11)),
        slow(5, range(2, 8)),
        slow(70, range(11, 14)),
        slow(150, [15, 16]),
    ],
)
def test_both_engines_agree_on_random_boards(size, seeds):
    ends = [agree(model, first, events=9000 // size) for model, first in boards(size, seeds)]
    assert any("violation" not in end for end in ends)


def test_a_run_in_many_passages_equals_the_whole():
    """Each passage starts by asking every member, so this holds the short cut to the long way."""
    for model, first in boards(4200, [21]):
        snapshot = first
        for _ in range(12):
            snapshot = natively(model, snapshot, events=700).snapshot
        assert spelt_out(snapshot) == spelt_out(natively(model, first, events=8400).snapshot)
    assert snapshot.events == 8400


def counters(size, claim, kind="invariants", members=None):
    def bump(s, now, k):
        return s.set(k, s[k] + 1), [vd.schedule(bump, (7 * k + 3) % size, after=1)]

    claims = {kind: {"low": vd.each(members or size, claim)}}
    return vd.Model(
        initial=vd.Array([0] * size), events=[bump], start=[vd.schedule(bump, 0)], **claims
    )


@pytest.mark.parametrize("kind", ["invariants", "settled"])
def test_a_broken_claim_names_its_member(kind):
    names = vd.Names(f"bin{k}" for k in range(100))
    claim = lambda s, k: s[(k + 10) % 100] == 0 or k != 61  # noqa: E731
    end = agree(counters(100, claim, kind, names), until=50)
    assert "false for member bin61" in end["violation"]
    assert "at time 3" in end["violation"]  # The rows are 0, 3, 24, 71.


def wait(s, now, k):
    return s, []


def light(s, now, k):
    return s, []


CHANGES = {
    "fires": lambda s, now: (s, []),
    "scheduled": lambda s, now: (s, [vd.schedule(wait, 6, after=9)]),
    "cancelled": lambda s, now: (s, [vd.cancel(wait, 6)]),
    "cancelled as the first": lambda s, now: (s, [vd.cancel(wait)]),
    "paused": lambda s, now: (s, [vd.pause(wait, 6)]),
    "timed": lambda s, now: (s.set(6, 1), []),
}


@pytest.mark.parametrize("shift", [0, 2], ids=["own", "another's"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_member_is_asked_when_the_entries_that_it_counts_change(change, shift):
    def as_at_first(s, k, pending):
        key = k + shift
        return pending(wait, key) == (key == 6) and not pending(light, key)

    model = vd.Model(
        initial=vd.Array([0] * 8),
        events=[wait, act := CHANGES[change], vd.when(lambda s, k: s[k], light, over=8, after=9)],
        start=[vd.schedule(wait, 6, after=5), vd.schedule(wait, 99), vd.schedule(act, after=2)],
        invariants={"as at first": vd.each(8, as_at_first)},
    )
    violation = agree(model, until=8)["violation"]
    assert f"at time {5 if change == 'fires' else 2}" in violation
    assert f"member {6 - shift}" in violation


def test_a_claim_at_the_end_covers_every_member():
    def once(s, now):
        return s.set(8, 1), []

    at_end = {"clear": vd.each(9, lambda s, k: s[k] == 0)}
    model = vd.Model(
        initial=vd.Array([0] * 9), events=[once], start=[vd.schedule(once)], at_end=at_end
    )
    assert "member 8" in agree(model)["violation"]


def test_members_that_read_every_row_run_out_of_notes_and_stay_right():
    model = counters(400, lambda s, k: sum(s[at] for at in range(400)) < 4 or k < 399)
    assert "at time 3" in agree(model, until=9)["violation"]


def test_a_family_is_compiled_once():
    model = evolve(
        counters(3000, lambda s, k: s[k] >= 0), averages={"n": vd.each(3000, lambda s, k: s[k])}
    )
    program = compile_model(model)
    assert [
        program.families[each] for each in (*program.claims["invariants"], *program.averages)
    ] == [3000, 3000]


def test_members_that_must_each_be_known_are_compiled_apart():
    averages = {"n": vd.each(6, lambda s, k: s[k] + len(f"{k:02d}"))}
    assert "levels" in agree(
        evolve(counters(6, lambda s, k: s[k] < 99), averages=averages), events=20
    )


@pytest.mark.parametrize("mended", [True, False])
def test_counts_that_are_set_in_a_loop_are_checked(mended):
    def drain(s, now, times):
        tokens = s.tokens
        for at in range(times):
            tokens = tokens.set(at, tokens[at] - 1)
        for at in range(times * mended):
            tokens = tokens.set(at, max(tokens[at], 0))
        return evolve(s, tokens=tokens), [vd.schedule(drain, times % 7 + 1, after=1)]

    full = vd.Array([3] * 8)
    model = vd.Model(initial=Board(full, full, full), events=[drain], start=[vd.schedule(drain, 1)])
    assert ("never negative" in agree(model, until=9).get("violation", "")) is not mended


@pytest.mark.parametrize("size", [3, 300])
def test_one_text_is_one_stream_and_one_measure_however_it_is_spelt(size):
    names, again = vd.Names(f"n{k}" for k in range(size)), vd.Names(["n1", "n0"])

    def tick(k, now, *, chance=vd.draws()):
        drawn = chance(GAP, ("*.gap", names.key(k % 3))) + chance(GAP, "n1.gap")
        drawn += chance(GAP, ("*.gap", again.key(k % 2))) + chance(GAP, ("other", k % 2))
        seen = [vd.observe("*.x", drawn, key=names.key(k % size)), vd.observe("n2.x", 1)]
        return k + 1, [*seen, vd.count("y", key=names.key(k % 2)), vd.schedule(tick, after=1)]

    model = vd.Model(initial=0, events=[tick], start=[vd.schedule(tick)])
    middle = vd.advance(model, vd.start(model), events=13).snapshot
    assert "'y[n1]'" in agree(model, middle, events=200)["totals"]
    assert outcome(natively, model, middle, events=1) == outcome(
        vd.advance, model, middle, events=1
    )
