"""Contracts in a file whose annotations are postponed."""

from __future__ import annotations

from typing import Annotated

import pytest
from attrs import evolve, frozen

import verides as vd


def ward(spare, admitted):
    @frozen
    class Ward:
        beds: int = 2
        busy: Annotated[vd.Count, vd.Capacity(lambda s: s.beds + spare)] = 0

    def admit(s, now):
        again = [vd.schedule(admit, after=1)] if s.busy + 1 < admitted else []
        return evolve(s, busy=s.busy + 1), again

    return vd.Model(initial=Ward(), events=[admit], start=[vd.schedule(admit)])


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_a_capacity_that_is_a_lambda_holds_on_both_engines(engine):
    assert vd.run(ward(spare=1, admitted=3), until=9, engine=engine).events == 3
    with pytest.raises(vd.Violation, match="busy is 4, and its capacity is 3"):
        vd.run(ward(spare=1, admitted=4), until=9, engine=engine)


def depot(largest):
    @frozen
    class Parcel:
        size: Annotated[vd.Count, vd.Capacity(largest)]

    def receive(shelf, now):
        return shelf.push(Parcel(len(shelf))), [vd.schedule(receive, after=1)]

    return vd.Model(initial=vd.Queue(), events=[receive], start=[vd.schedule(receive)])


@pytest.mark.parametrize("engine", ["native", "reference"])
def test_a_record_that_first_appears_in_mid_run_may_name_a_parameter(engine):
    with pytest.raises(vd.Violation, match="size is 4, and its capacity is 3"):
        vd.run(depot(largest=3), until=9, engine=engine)
