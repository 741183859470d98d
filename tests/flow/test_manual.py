"""The examples in docs/flows.md run."""

import re
from pathlib import Path

import pytest

import verides as vd
from tests.generated import load
from tests.native.twins import agree

MANUAL = (Path(__file__).parents[2] / "docs" / "flows.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def page():
    return load("\n".join(re.findall(r"^```python\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)))


def test_the_queue_is_m_m_1(page):
    found = vd.run(page.queue, until=1e6, reps=1, engine="native").measures
    assert found["server.wait"].mean == pytest.approx(4, rel=0.05)


def test_the_ward_runs_alike_on_both_engines_and_accounts_for_everyone(page):
    assert agree(page.ward, until=100)["stop"] is vd.Stop.TIME
    found = vd.run(page.ward, warmup=0, until=2000, reps=1).measures
    gone = [found[name].mean for name in ("balked", "walked_out", "sent_home", "discharged")]
    assert min(gone[1:]) > 0
    assert sum(gone) + found["unfinished"].mean == found["arrivals"].mean
