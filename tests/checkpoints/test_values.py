"""Whatever a state or an argument may hold comes back exactly, or is refused at saving."""

import dataclasses
import datetime as dt
import enum
import json
import math
import struct
import sys
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given, settings
from hypothesis import strategies as st

import verides as vd


class Colour(enum.Enum):
    RED = 1
    BLUE = (2, "b")


class Rights(enum.IntFlag):
    READ = 1
    WRITE = 2


class Pair(NamedTuple):
    left: object
    right: object


@frozen(cache_hash=True)
class Box:
    held: object


@dataclasses.dataclass(frozen=True)
class Crate:
    held: object


@frozen(eq=False)
class Mode:
    pass


class Label(str):
    pass


def twin(factor):
    @frozen
    class Twin:
        size: int

        def scaled(self):
            return self.size * factor

    return Twin


IDLE, BUSY = Mode(), Mode()
Double, Triple = twin(2), twin(3)


def take(s, now, value):
    return (Colour, Rights, Pair, Box, Crate, IDLE, BUSY, Label, Double, Triple), []


MODEL = vd.Model(initial=None, events=[take])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("values") / "checkpoint"


def returned(file, value):
    effects = [vd.schedule(take, value, after=1), vd.pause(take), vd.schedule(take, value, after=2)]
    snapshot = evolve(vd.inject(MODEL, vd.start(MODEL), *effects), state=value)
    vd.save_snapshot(file, MODEL, snapshot)
    loaded = vd.load_snapshot(file, MODEL)
    for entry in (*loaded.calendar, *loaded.paused):
        assert type(entry.args[0]) is type(loaded.state)
    assert (len(loaded.calendar), len(loaded.paused)) == (1, 1)
    return loaded.state


@pytest.mark.parametrize(
    "value",
    [
        *(-0.0, math.inf, -math.inf, 5e-324, 1.0, 1, True, None, 2**63, -(2**63) - 1),
        *(
            "",
            "\r\n\0\ufeff",
            "\ud83d" + "\ude00",
            "\U0001f600",
            b"\xff\0",
            1 - 0j,
            range(9, 0, -2),
        ),
        *(Fraction(1, 3), Decimal("-1.50"), Label("a"), np.float32(0.1), np.int64(3), np.True_),
        *(np.float64(0.5), dt.date(2020, 2, 29), dt.timedelta(-1, 5, 7)),
        dt.datetime(2020, 1, 1, 2, 3, 4, 5, dt.timezone(dt.timedelta(hours=1), "CET"), fold=1),
        *(Colour.BLUE, Rights.READ | Rights.WRITE, Rights(0), Pair(1, (2.0, ())), Crate(Box(1))),
        *(frozenset({Box(1)}), vd.Queue(range(100), capacity=100), vd.Stack([1]), vd.Array([0.0])),
        vd.PriorityQueue(capacity=3).push("late", (2, 0)).push("soon", (1, 5)),
        vd.Normal(mean=1, sd=2).truncated(low=0),
        vd.Empirical(values=[1.0, 2.0, 2.0]),
        vd.Discrete(chances={Colour.RED: 0.25, Colour.BLUE: 0.75}),
        vd.Sequence(values=[1, 2], then=vd.Exponential(rate=3)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_comes_back(file, value):
    found = returned(file, value)
    assert (type(found), found, repr(found)) == (type(value), value, repr(value))


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


@settings(max_examples=settings().max_examples // 4)
@given(
    st.recursive(
        ATOMS,
        lambda inner: (
            st.lists(inner).map(tuple) | st.lists(inner).map(vd.Queue) | st.builds(Box, inner)
        ),
        max_leaves=8,
    )
)
def test_any_nest_of_values_comes_back(file, value):
    assert repr(returned(file, value)) == repr(value)


def test_extremes_keep_their_bits(file):
    nan = struct.unpack(">d", bytes.fromhex("fff8000000000123"))[0]
    found, huge = returned(file, (nan, 7**20_000))
    assert struct.pack(">d", found).hex() == "fff8000000000123"
    assert huge == 7**20_000


def test_what_a_model_can_tell_by_identity_keeps_it(file):
    busy, function, cls, double, triple = returned(file, (BUSY, take, Box, Double(1), Triple(1)))
    assert busy is BUSY and function is take and cls is Box
    assert (double.scaled(), triple.scaled()) == (2, 3)


def test_what_is_shared_is_stored_once(file):
    returned(file, vd.Queue([tuple(range(1000))] * 100))
    assert len(file.read_text()) < 10_000


def test_a_scipy_distribution_that_the_model_holds_comes_back(file):
    from scipy import stats

    law = vd.Scipy(stats.gamma(2))

    def fire(s, now):
        return s, [vd.schedule(fire, after=s)]

    model = vd.Model(initial=law, events=[fire], start=[vd.schedule(fire)])
    middle = vd.advance(model, vd.start(model), events=5).snapshot
    vd.save_snapshot(file, model, middle)
    assert list(json.loads(file.read_text())["streams"]) == [law.variates.label]
    ends = [vd.advance(model, s, events=5) for s in (middle, vd.load_snapshot(file, model))]
    assert ends[0] == ends[1]


def test_a_value_that_cannot_be_stored_leaves_the_file_and_the_result(file):
    def fire(s, now):
        return (lambda: now), [vd.count("fired")]

    model = vd.Model(initial=None, events=[fire], start=[vd.schedule(fire)])
    file.write_text("as it was")
    with pytest.raises(vd.NotSaved, match="function <lambda> was made during the run") as caught:
        vd.run(model, until=1, engine="reference", save=file)
    assert caught.value.result.measures["fired"].mean == 1
    assert file.read_text() == "as it was"


def test_a_file_cannot_name_what_the_model_does_not_reach(file):
    from tests.checkpoints.forging import forged

    returned(file, take)
    before = set(sys.modules)
    forged(file, lambda data: data["runs"][0]["names"][0].update(name="antigravity.geohash"))
    with pytest.raises(vd.ModelError, match="which this model does not"):
        vd.load_snapshot(file, MODEL)
    assert set(sys.modules) == before
