"""A dict in the state is kept frozen, alike by both engines, and claims about it are proved."""

import enum
import pickle
from dataclasses import dataclass, field, replace
from typing import Annotated

import pytest

import verides as vd
from tests.compiler.twin import assert_agrees
from tests.native.twins import agree
from verides.checking.proof import prove
from verides.checkpoints.values import Packer, Unpacker
from verides.compiler import Purpose, Unsupported, compile_model
from verides.embedding.transplanting import reach
from verides.kernel.mappings import FrozenDict

NUMBER = vd.DiscreteUniform(low=0, high=5)
NAMES = "abcdef"
Side = enum.Enum("Side", "LEFT RIGHT")


@dataclass(frozen=True)
class Held:
    d: dict
    line: vd.Queue = vd.Queue()


@dataclass(frozen=True)
class Limited:
    d: Annotated[dict[int, vd.Count], vd.Capacity(4)] = field(default_factory=lambda: {-1: 0})


def changing(change, initial, **claims):
    def event(s, now, *, k=vd.draw(NUMBER)):
        return change(s, k), [vd.schedule(event, after=1)]

    return vd.Model(initial=initial, events=[event], start=[vd.schedule(event)], **claims)


def moved(d, source, target, least=1):
    if d[source] < least:
        return d
    d = dict(d)
    d[source] -= 1
    d[target] += 1
    return d


def drained(s, k):
    s = replace(s, line=s.line.push(NAMES[k]))
    while k > 3 and s.line:
        name, rest = s.line.pop()
        s = Held({**s.d, name: s.d[name] + 1}, rest)
    return s


def reads(d, key):
    return key in d, d.get(key, -1), len(d), tuple(d), sum(d.values()), d == {"b": 2, "a": 1}


def edits(d, key):
    other = d.copy()
    other[key] = d[key] + 1
    match other:
        case {"a": 2, "b": n} | {1: n}:
            other |= {"n": n}
    return tuple(other.items()), tuple((d | {key: 0, 7: 7}).items()), max(d, key=d.get)


@pytest.mark.parametrize("function", [reads, edits])
@pytest.mark.parametrize(
    "dicts",
    [
        [{"a": 1, "b": 2}, {"a": 5, "b": 0}],
        [{0: 1, 1: 2}, {0: 3, 1: 3}],
        [{"a": 1, "b": 2}, {"b": 2, "a": 1}, {0: 1}, {}],
    ],
)
def test_it_reads_as_in_python(function, dicts):
    keys = ["a", "z", 0, 9, True, 1.0]
    assert_agrees(function, [(FrozenDict(d), key) for d in dicts for key in keys])


@pytest.mark.parametrize(
    ("change", "first"),
    [
        (lambda s, k: Held(moved(s.d, NAMES[k], NAMES[k // 2])), dict.fromkeys(NAMES, 2)),
        (lambda s, k: Held({n: v + 1 for n, v in s.d.items() if n != k} | {k - 1: 0}), {}),
        (
            lambda s, k: Held({n: {**v, k % 2: frozenset({9, k})} for n, v in s.d.items()}),
            {Side.LEFT: {}},
        ),
        (drained, dict.fromkeys(NAMES, 0)),
    ],
)
def test_both_engines_agree(change, first):
    assert "stop" in agree(changing(change, Held(first)), events=40)


def test_a_key_that_was_read_is_known_to_be_there():
    def change(s, k):
        d, key = dict(s.d), NAMES[k % 3]
        if not key.endswith("c"):
            d[key] += 1
        return Held(d)

    model = changing(change, Held({"a": 0, "b": 0}))
    assert "stop" in agree(model, events=40)
    state = compile_model(model, Purpose.ANALYSE).state
    assert state.encode(Held({"a": 3, "b": 4}))[:2] == [3, 4]


def in_place(s, k):
    s.d["a"] += k
    return s


@pytest.mark.parametrize(
    ("change", "initial", "words"),
    [
        (in_place, Held({"a": 0}), "cannot change in place"),
        (lambda s, k: Limited({**s.d, k: k}), Limited(), "Limited.d is within capacity"),
        (lambda s, k: Limited({-1: k - 1}), Limited(), "Limited.d is never negative"),
    ],
)
def test_both_engines_meet_the_same_fault(change, initial, words):
    assert words in agree(changing(change, initial), events=99)["violation"]


def test_a_change_through_another_name_after_a_loop_is_refused():
    def change(s, k):
        d = {"a": k}
        s = Held(d)
        for _ in range(k):
            s = replace(s, line=s.line.push(k))
        d.clear()
        return s

    with pytest.raises(Unsupported, match="two names"):
        compile_model(changing(change, Held({"a": 0})))


def test_the_state_keeps_a_copy_that_hashes_and_can_be_saved():
    given = {"a": {"b": 1}}
    snapshot = vd.start(model := vd.Model(initial=Held(given)))
    given["a"]["b"] = 2
    assert snapshot.state.d == {"a": {"b": 1}}
    assert {pickle.loads(pickle.dumps(snapshot))} == {snapshot}
    packer = Packer(reach(model))
    items = packer.items([snapshot.state])
    assert {*Unpacker(reach(model), packer.names, packer.rows).values(items)} == {snapshot.state}


@pytest.mark.parametrize(
    ("keys", "least", "true"),
    [("xyz", 1, {"kept", "in stock"}), ((0, 1, 2), 1, {"kept", "in stock"}), ("xyz", 0, {"kept"})],
)
def test_only_true_claims_are_proved(keys, least, true):
    claims = {
        "kept": lambda d: sum(d.values()) == 3000,
        "in stock": lambda d: all(n >= 0 for n in d.values()),
    }
    model = changing(
        lambda d, k: moved(d, keys[k % 3], keys[k // 2], least),
        dict.fromkeys(keys, 1000),
        invariants=claims,
    )
    found = prove(model, compile_model(model, Purpose.ANALYSE), list(claims), float("inf"))
    assert found.proofs.keys() & claims.keys() == true
