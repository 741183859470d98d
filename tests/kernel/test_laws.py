"""The kernel's laws, over generated models."""

import pickle
import random
from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import verides as vd
from tests.brute_force import truth
from tests.generated import FEATURES, generate, load, models
from tests.kernel.rigs import python, run
from verides.kernel.step import transition

seeds = st.integers(0, 3)
sound = models(faulty=False)


def history(model, seed):
    """Each step of a run, and then the text of its violation if it has one."""
    try:
        snapshot = vd.start(model, seed)
        while made := transition(model, snapshot):
            yield made
            snapshot = made.after
    except vd.Violation as violation:
        yield str(violation)


@given(sound, seeds)
def test_the_clock_moves_only_to_the_first_entry_of_the_calendar(generated, seed):
    for made in islice(history(generated.model, seed), 80):
        before, after = made.before, made.after
        assert all(entry.due >= after.ticks for entry in after.calendar)
        if made.rule.when and made.rule.when.after is None:
            assert after.ticks == before.ticks
        else:
            first = min(before.calendar, key=lambda e: (e.due, e.priority, e.sequence))
            assert (after.ticks, made.rule.index, made.args) == (first.due, first.event, first.args)
            assert after.ticks >= before.ticks
            assert first not in list(after.calendar)


@given(models(), seeds)
def test_a_run_depends_on_its_seed_alone_even_beside_another(generated, seed):
    model = generated.model
    alone = list(islice(history(model, seed), 60))
    other, beside = history(model, seed + 1), []
    for made in islice(history(model, seed), 60):
        next(other, None)
        beside.append(made)
    assert beside == alone


@given(sound, seeds)
def test_old_snapshots_never_change_and_give_the_same_future_again(generated, seed):
    model = generated.model
    kept = [(made, pickle.dumps(made.before)) for made in islice(history(model, seed), 40)]
    for made, saved in reversed(kept):
        restored = pickle.loads(saved)
        assert made.before == restored
        assert hash(made.before) == hash(restored)
        assert vd.step(model, made.before) == vd.step(model, restored) == made.after


@given(sound, seeds, st.lists(st.tuples(st.floats(0, 12), st.none() | st.integers(0, 9))))
def test_a_run_split_anywhere_and_saved_between_equals_the_whole_run(generated, seed, cuts):
    model = generated.model
    whole, snapshot = run(model, seed, until=12), vd.start(model, seed)
    for until, events in sorted(cuts, key=lambda cut: cut[0]):
        snapshot = vd.advance(model, snapshot, until=until, events=events).snapshot
        vd.measures(model, snapshot)
        snapshot = pickle.loads(pickle.dumps(snapshot))
    assert vd.advance(model, snapshot, until=12) == whole


@given(sound, seeds, st.sampled_from([1, 3, 40]))
def test_every_way_to_advance_reaches_the_same_snapshot(generated, seed, times):
    model = generated.model
    whole, first = run(model, seed, until=12).snapshot, vd.start(model, seed)
    assert list(vd.increments(model, first, 12 / times, times=times))[-1] == whole
    for move in (vd.step, vd.instant):
        snapshot = first
        while (following := move(model, snapshot)) and following.time <= 12:
            snapshot = following
        assert vd.advance(model, snapshot, until=12).snapshot == whole


@given(models(finite=True), seeds)
def test_every_sampled_run_lies_within_the_brute_force_truth(generated, seed):
    found = truth(generated.model, limit=200)
    if found is None:
        return
    assert generated.faulty or not found.violated
    for made in islice(history(generated.model, seed), 300):
        if isinstance(made, str):
            assert made.split('"')[1] in found.violated
        else:
            assert made.after.state in found.states


WALK = """
import verides as vd

def walk(n, now, *, up=vd.draw(vd.Bernoulli(p=0.001))):
    return n + up, [vd.schedule(walk, after=1)] if n < 2 else []

model = vd.Model(
    initial=0, events=[walk], start=[vd.schedule(walk)], invariants={"low": lambda n: n < 3},
    sometimes={"two": lambda n: n == 2, "four": lambda n: n == 4},
    recoverable={"zero": lambda n: n == 0, "high": lambda n: n == 2},
)
"""


def test_brute_force_finds_what_sampling_would_miss():
    found = truth(load(WALK).model)
    assert (found.states, found.violated) == ({0, 1, 2}, {"low"})
    assert (found.witnessed, found.unrecoverable) == ({"two"}, {"zero"})


def test_all_features_work_together_and_leave_the_global_generators_alone():
    before = random.getstate(), np.random.get_state()[1].tolist()
    for seed in range(10):
        assert run(generate(seed, faulty=False, using=FEATURES).model, events=100).snapshot.events
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_importing_the_package_loads_nothing_heavy():
    loaded = python("-c", "import sys, verides; print(*sys.modules)").split()
    assert not {"llvmlite", "z3", "scipy", "hypothesis", "matplotlib"} & set(loaded)
