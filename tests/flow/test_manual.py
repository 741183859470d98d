"""The flows of docs/flows.md give what theory says."""

import pytest

import verides as vd
from tests.manual import Page
from tests.native.twins import agree


@pytest.fixture(scope="module")
def page():
    return Page("flows.md").module


def test_the_queue_is_m_m_1(page):
    found = vd.run(page.queue, until=1e6, reps=1, engine="native").measures
    assert found["server.wait"].mean == pytest.approx(4, rel=0.05)


def test_the_ward_runs_alike_on_both_engines_and_accounts_for_everyone(page):
    assert agree(page.ward, until=100)["stop"] is vd.Stop.TIME
    found = vd.run(page.ward, warmup=0, until=2000, reps=1).measures
    gone = [found[name].mean for name in ("balked", "walked_out", "sent_home", "discharged")]
    assert min(gone[1:]) > 0
    assert sum(gone) + found["unfinished"].mean == found["arrivals"].mean
