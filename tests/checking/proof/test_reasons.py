"""What a reader is told when a proof fails."""

import re
from typing import NamedTuple

import attrs
import pytest

import verides as vd
from tests.checking.proof.rig import findings
from verides.compiler import Purpose, Unsupported, compile_model


class Shelf(NamedTuple):
    lots: vd.Queue[int] = vd.Queue()
    got: int = 0


def stock(s, now):
    return Shelf(s.lots.push(2), s.got + 2), [vd.schedule(stock, after=1)]


def model_with(take, **claims):
    start = [vd.schedule(stock), vd.schedule(take, after=1)]
    return vd.Model(initial=Shelf(), events=[stock, take], start=start, **claims)


def reason(name, take, **claims):
    return findings(model_with(take, **claims), names=[name], attempts=1).obstacles[name]


def test_an_error_names_its_class():
    def take(s, now):
        return s._replace(lots=s.lots.pop()[1]), [vd.schedule(take, after=1)]

    assert "the Queue is empty" in reason("no run-time error in take", take)


def test_an_error_names_its_distribution_and_parameter():
    def take(s, now):
        return s, [vd.schedule(take, after=vd.Exponential(rate=5 - s.got))]

    text = reason("no run-time error in take", take)
    assert "Exponential: rate must be a finite number above 0'" in text


def test_the_state_shows_the_sum_that_a_claim_reads_and_no_huge_length():
    def take(s, now):
        return s._replace(got=s.got + 1), [vd.schedule(take, after=1)]

    text = reason("kept", take, invariants={"kept": lambda s: s.got == sum(s.lots)})
    assert "sum(lots[*]) = " in text
    assert not re.search(r"\d{6}|2\*\*", text)


def test_a_nested_record_is_not_taken_apart():
    @attrs.frozen
    class Box:
        size: int = 0
        held: tuple[int, ...] = ()

    def grow(s, now):
        return Box(attrs.astuple(s)[0] + 1), []

    model = vd.Model(initial=Box(), events=[grow], start=[vd.schedule(grow)])
    with pytest.raises(Unsupported, match=r"attrs\.astuple of a Box, whose `held` is a tuple"):
        compile_model(model, Purpose.ANALYSE)
