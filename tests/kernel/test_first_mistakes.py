"""The slips of a first model are caught, and the message says what to write."""

from dataclasses import dataclass, replace

import pytest

import verides as vd
from tests.checking.proof.rig import findings
from tests.native.twins import agree

GAP = vd.Exponential(mean=1)


@dataclass(frozen=True)
class Tank:
    levels: tuple = (0, 0)

    def is_low(self):
        return max(self.levels) < 3


def fill(s, now):
    return replace(s, levels=(s.levels[0] + 1, 0)), [vd.schedule(fill, after=1)]


def filling(**claims):
    return vd.Model(initial=Tank(), events=[fill], start=[vd.schedule(fill)], **claims)


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (lambda s: s.levels[0] < 2 or (n < 3 for n in s.levels), "all(...)"),
        (lambda s: s.levels[0] < 2 or [n < 3 for n in s.levels], "all(...)"),
        (lambda s, pending: s.levels[0] < 2 or s.is_low, "call it"),
        (vd.each(2, lambda s, k: s.levels[k] < 2 or s.is_low), "call it"),
    ],
)
def test_a_claim_that_is_true_whatever_the_state_neither_passes_nor_is_proved(claim, words):
    model = filling(invariants={"low": claim})
    assert words in agree(model, events=9)["violation"]
    assert "low" not in findings(model, names=["low"]).proofs


def test_nor_is_it_proved_as_a_question():
    model = filling(always={"low": lambda s: (n < 3 for n in s.levels)})
    assert not findings(model, names=["low"]).unreachable


def test_a_list_of_things_still_says_whether_there_are_any():
    model = filling(invariants={"one is dry": lambda s: [n for n in s.levels if n == 0]})
    assert "one is dry" in findings(model, names=["one is dry"]).proofs


def assigns(s):
    s.levels = ()


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (assigns, "replace(s, field=value)"),
        (lambda s: 1 + GAP, "x=vd.draw("),
        (lambda s: vd.draw(GAP) > 2, "x=vd.draw("),
        (lambda s: vd.schedule(fill, at=5), "after=time - now"),
        (lambda s: vd.schedule(fill, size=5), "by position"),
        (lambda s: vd.Queue().append(1), "push(item)"),
        (lambda s: vd.cancel(vd.schedule(fill)), "takes the event's function"),
        (lambda s: [vd.schedule(fill)], "with `*`"),
        (lambda s: fill, "vd.schedule(fill)"),
    ],
)
def test_the_message_gives_the_mend(slip, words):
    def event(s, now):
        return s, [slip(s)]

    model = vd.Model(initial=Tank(), events=[event, fill], start=[vd.schedule(event)])
    with pytest.raises(vd.VeridesError) as caught:
        vd.advance(model, vd.start(model))
    assert words in str(caught.value)
