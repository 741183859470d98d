from functools import partial

import pytest

from verides.checking import hunting, portfolio, proving, sampling, steering
from verides.checking.long_runs import LongRuns


@pytest.fixture
def only(monkeypatch):
    """Leaves the first brief run and the given searches, each a function of the inquiry."""

    def keep(*searches):
        monkeypatch.setattr(proving, "prove", lambda *_: None)
        monkeypatch.setattr(steering, "steer", lambda inquiry: None)
        monkeypatch.setattr(
            portfolio,
            "searches_of",
            lambda inquiry: [portfolio.Search(make(inquiry), weight=1) for make in searches],
        )

    return keep


@pytest.fixture
def native_only(only):
    only(LongRuns)


@pytest.fixture
def search_only(only, monkeypatch):
    """The searches on the reference kernel alone, for one round."""
    steer = steering.steer
    only(partial(partial, hunting.hunt), partial(partial, sampling.sample))
    monkeypatch.setattr(steering, "steer", steer)
    monkeypatch.setattr(portfolio, "_further_turns", lambda *_: None)
