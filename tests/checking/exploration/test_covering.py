"""Whatever the reference kernel does must be in the graph, for any mix of delays and effects."""

import math
import random

import pytest

import verides as vd
from verides.checking.exploration.counting import from_start
from verides.checking.exploration.machine import Machine
from verides.checking.exploration.search import Search
from verides.checking.exploration.slicing import Slice
from verides.compiler import Purpose, compile_model

DELAYS = (
    *(0, 1, 2, 3, vd.Exponential(mean=2), vd.Exponential(mean=1), vd.Uniform(low=0, high=2)),
    *(vd.Uniform(low=1, high=3), vd.Discrete(chances={0: 0.3, 2: 0.7}), vd.Geometric(p=0.5)),
)
EVENTS, HISTORY = 3, 5**5


def random_model(seed):
    """The state is the last few events, and how many have fired. Ticks are coarse, for ties."""
    chance, events = random.Random(seed), []

    def effects():
        made = []
        for _ in range(chance.randint(1, 3)):
            how = chance.choice([vd.schedule] * 4 + [vd.cancel, vd.pause, vd.pause, vd.resume])
            key = (chance.randrange(2),) if how is vd.schedule or chance.random() < 0.4 else ()
            made.append((how, chance.randrange(EVENTS), key, chance.choice(DELAYS), rank()))
        return (*made, (vd.resume, chance.randrange(EVENTS), (), 0, None))

    def rank():
        return chance.choice([None, 1])

    def done(listed):
        return [
            how(events[event], *key, after=after, priority=priority)
            if how is vd.schedule
            else how(events[event], *key)
            for how, event, key, after, priority in listed
        ]

    def event(number, listed):
        def fire(s, now, key=0):
            after = (5 * s[0] + number + key * (number == 0) * 3) % HISTORY, s[1] + 1
            return after, done(listed) if s[1] < 5 else [vd.stop("enough")]

        fire.__name__ = f"event{number}"
        return fire

    events += [event(number, effects()) for number in range(EVENTS)]
    if chance.random() < 0.6:
        after, memory = chance.choice(DELAYS[1:]), chance.choice(["enabling", "age", "resample"])
        options = {"after": after, "memory": memory, "degree": lambda s: 1 + s[1] % 2}
    else:
        options = {"first": chance.random() < 0.5}
    conditional = vd.when(lambda s: s[0] % 5 in (1, 2), event(4, effects()), **options)
    start = [(vd.schedule, k, (k % 2,), chance.choice(DELAYS), rank()) for k in range(EVENTS)]
    return vd.Model(
        initial=(0, 0),
        events=[*events, conditional],
        start=done(start),
        resolution=chance.choice([1, 0.5]),
    )


def visited(model, runs):
    seen = set()
    for seed in range(runs):
        snapshot = vd.start(model, seed)
        while snapshot:
            seen.add(snapshot.state)
            snapshot = vd.step(model, snapshot)
    return seen


def searched(model):
    program = compile_model(model, Purpose.ANALYSE)
    machine = Machine(Slice(from_start(model, program), bool, whole=True))
    for timing in (True, False):
        search = Search(machine, timing=timing)
        search.advance(math.inf)
        assert search.is_complete
        yield (
            search,
            list(zip(*(search.values(leaf).tolist() for leaf in program.leaves), strict=True)),
        )


@pytest.mark.parametrize("seed", range(12))
def test_every_run_is_in_the_graph(seed):
    model = random_model(seed)
    seen = visited(model, 100)
    assert len(seen) > 1
    for _, states in searched(model):
        assert seen <= set(states)
