import pytest

from tests.validation.rigs import checker_says


@pytest.fixture(autouse=True)
def everything_is_proved(monkeypatch):
    checker_says(monkeypatch, "proved")
