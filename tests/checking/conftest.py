import pytest

from verides.checking import portfolio, proving


@pytest.fixture
def search_only(monkeypatch):
    """The searches on the reference kernel alone, for one round."""
    monkeypatch.setattr(proving, "prove", lambda inquiry: None)
    monkeypatch.setattr(portfolio, "LongRuns", lambda inquiry: lambda depth: None)
    monkeypatch.setattr(portfolio, "count", lambda: range(1))
