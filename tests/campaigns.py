"""Splits a test's cases between `make test` and `make test-slow`.

@pytest.mark.parametrize("seed", one_in(4, range(20)))
@pytest.mark.parametrize("name", slow_only(MODELS, {"factory"}))
@pytest.mark.parametrize(("size", "answer"), [(3, 8), slow(20, 2**20)])
"""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def one_in(step, cases):
    """The first case is quick, and so is one in every `step` after it."""
    return [slow(case) if place % step else case for place, case in enumerate(cases)]


def slow_only(cases, chosen):
    """A case is a single value. A path goes by its stem."""
    cases, chosen = list(cases), set(chosen)
    assert not (unknown := chosen - {*map(_name, cases)}), f"no such cases: {unknown}"
    return [slow(case) if _name(case) in chosen else case for case in cases]


def slow_except(cases, quick):
    cases = list(cases)
    # A name that is no case stays in the set, and so is refused.
    return slow_only(cases, {*map(_name, cases)} ^ {*quick})


def _name(case):
    return getattr(case, "stem", case)
