"""A frozenset is sorted wherever the kernel sorts it, and refused wherever it does not."""

from typing import Annotated

import pytest
from attrs import evolve, frozen

import verides as vd
from tests.native.twins import agree
from verides.compiler import Unsupported, compile_model

NUMBER = vd.DiscreteUniform(low=-1, high=12)


@frozen
class Held:
    members: frozenset = frozenset()
    other: object = ()
    queue: vd.Queue = vd.Queue()


@frozen
class Limited:
    members: Annotated[frozenset[vd.Count], vd.Capacity(9)] = frozenset()


def changing(change, initial):
    def event(s, now, *, k=vd.draw(NUMBER)):
        return change(s, k), [vd.schedule(event, after=1)]

    return vd.Model(initial=initial, events=[event], start=[vd.schedule(event)])


@pytest.mark.parametrize(
    "change",
    [
        lambda s, k: evolve(s, other=None if k < 2 else frozenset({k, 1, 10})),
        lambda s, k: evolve(s, other=(*s.other, frozenset({k, 9}))[-3:]),
        lambda s, k: Held(s.members ^ {k}, queue=s.queue.push(s.members)),
        lambda s, k: Held(s.members ^ {(k % 3, "ab"[k % 2]), k, None}),
    ],
)
def test_both_engines_keep_one_order(change):
    assert "stop" in agree(changing(change, Held()), events=60)


@pytest.mark.parametrize(("shift", "contract"), [(0, "never negative"), (1, "within capacity")])
def test_contracts_hold_of_a_set(shift, contract):
    model = changing(lambda s, k: Limited(s.members | {k + shift}), Limited())
    assert contract in agree(model, events=200)["violation"]


@pytest.mark.parametrize(
    ("change", "initial"),
    [
        (lambda s, k: evolve(s, queue=s.queue.push(frozenset({k}))), Held()),
        (lambda s, k: frozenset({k}), None),
    ],
)
def test_a_set_that_the_kernel_leaves_unsorted_is_refused(change, initial):
    with pytest.raises(Unsupported, match="does not fix its order"):
        compile_model(changing(change, initial))
