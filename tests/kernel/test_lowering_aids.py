"""What a notation needs in order to make a model: records, chains of objects, whole measures."""

import pickle
import statistics

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.kernel.rigs import measured, python, run, scripted
from tests.native.twins import agree
from verides.compiler import Purpose, Unsupported, compile_model
from verides.kernel.records import record_class


def ticking(event, initial, **options):
    return vd.Model(initial=initial, events=[vd.when(lambda s: True, event, after=1)], **options)


def test_a_record_class_is_made_once_and_crosses_processes():
    pair = record_class("Pair", ["left", "_right"])
    assert pair is record_class("Pair", ("left", "_right"))
    pickled = pickle.dumps(evolve(pair(1, 2), _right=3))
    script = f"import pickle; print(pickle.loads({pickled!r}))"
    assert python("-c", script).strip() == "Pair(left=1, _right=3)"


@pytest.mark.parametrize("names", [["a b"], ["class"], ["a", "a"], ["__a"]])
def test_a_field_needs_a_name_of_its_own(names):
    with pytest.raises(vd.ModelError, match=repr(names[0])):
        record_class("Bad", names)


def test_fields_are_read_and_changed_by_known_names():
    def bump(s, now):
        for name in ("a", "b"):
            s = evolve(s, **{name: getattr(s, name) + 1})
        return s, []

    model = ticking(bump, record_class("Two", "ab")(0, 10))
    assert agree(model, events=3)["state"] == "Two(a=3, b=13)"


@frozen
class Link:
    then: "Link | None"

    def run(self, x):
        return x if self.then is None else self.then.run(x + 1 if x % 2 else x + 3)


def plus_one(inner):
    return lambda x: inner(x) + 1


def chained(length):
    link, closure = Link(None), abs
    for _ in range(length):
        link, closure = Link(link), plus_one(closure)
    return ticking(lambda s, now: (closure(link.run(s)), []), 0)


def test_a_chain_of_known_objects_or_closures_is_no_recursion():
    assert agree(chained(40), events=1)["state"] == str(20 * (3 + 1) + 40)
    compile_model(chained(40), Purpose.ANALYSE)


def test_a_chain_that_is_too_long_is_refused():
    with pytest.raises(Unsupported, match="nested this deeply"):
        compile_model(chained(500))


def test_an_item_goes_in_at_any_place():
    assert [list(vd.Queue("ab").insert(at, "x")) for at in range(3)] == [
        list(text) for text in ("xab", "axb", "abx")
    ]
    for at in (-1, 3):
        with pytest.raises(IndexError, match=f"no place {at}"):
            vd.Queue("ab").insert(at, "x")

    def join(s, now, *, chance=vd.draws()):
        return s.insert(chance(vd.DiscreteUniform(low=0, high=len(s))), now), []

    assert agree(ticking(join, vd.Queue()), events=100)["stop"] is vd.Stop.EVENTS


SAMPLES = {"a": [1e9 + 1, 1e9 + 4], "b": [1e9 - 2], "c": [1e9, 1e9 + 7, 1e9 + 9]}
OBSERVED = [vd.observe(name, value) for name, values in SAMPLES.items() for value in values]


def test_pooled_observations_are_those_of_the_whole_sample():
    derived = {
        "all": lambda m: vd.pooled(m[name] for name in ("a", "b", "missing", "c")),
        "none": lambda m: vd.pooled([m["missing"]]),
        "range": lambda m: m["all"].max - m["all"].min + m["none"].total,
        "alias": lambda m: m["a"],
    }
    found = measured(scripted(*OBSERVED, derived=derived))
    whole = [value for values in SAMPLES.values() for value in values]
    assert (found["all"].kind, found["all"].count) == ("observation", 6)
    assert found["all"].mean == pytest.approx(statistics.mean(whole), abs=1e-6)
    assert found["all"].variance == pytest.approx(statistics.variance(whole))
    assert found["all"].total == sum(whole)
    assert found["range"].mean == 11
    assert found["alias"] == found["a"]
    assert "none" not in found


def test_only_observations_are_pooled():
    with pytest.raises(vd.ModelError, match="only observations"):
        vd.pooled([vd.Measure("count", 1.0, total=1.0)])


def test_a_time_average_tells_its_last_value():
    model = ticking(lambda s, now: (s + 1, [vd.count("n")]), 0, averages={"level": float})
    found = measured(model, until=3.5)
    assert (found["level"].last, found["n"].last) == (3, None)


def test_a_declared_total_is_zero_until_it_grows():
    part = scripted(at={2: [vd.count("lost", 3)]}, counts=["lost"])
    model = vd.compose(east=evolve(part, derived={"is": lambda m: m["lost"].mean}))
    assert measured(model, until=1)["east.lost"] == vd.Measure("count", 0, total=0)
    assert measured(model, until=1)["east.is"].mean == 0
    assert measured(model)["east.lost"].total == 3
    assert vd.measures(model, vd.warmed_up(run(model).snapshot))["east.lost"].total == 0
    with pytest.raises(vd.ModelError, match="list of names"):
        scripted(counts="lost")
