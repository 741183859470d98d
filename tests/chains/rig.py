import numpy as np
import pytest

import verides as vd

E = vd.Exponential


def solved(source, **options):
    return vd.solve(source, method="chain", **options)


def assert_values(solution, expected, precision=1e-9):
    """Each value is right within its own stated error, and that error is small."""
    for name, value in expected.items():
        found = solution[name]
        assert abs(found.mean - value) <= found.error + 1e-13 * abs(value), (name, found, value)
        assert found.error <= precision * max(1, abs(value)), (name, found)


def assert_refused(source, words, **options):
    with pytest.raises(vd.ModelError, match=words):
        solved(source, **options)


def assert_like_runs(model, solution, *, until, warmup=0.0, reps=20):
    """Each measure that both give is within 6 standard errors. Gives the names that it compared."""
    runs = vd.run(model, until=until, warmup=warmup, reps=reps, seed=1, jobs=1).measures
    compared = set()
    for name, estimate in runs.items():
        is_rate = f"{name}.rate" in solution.measures
        own = f"{name}.rate" if is_rate else name
        if own in solution.measures and None not in estimate.values:
            values = np.array(estimate.values) / (until - warmup if is_rate else 1)
            leeway = 6 * values.std(ddof=1) / reps**0.5 + 1e-3
            assert abs(solution[own].mean - values.mean()) <= leeway, (name, solution[own], values)
            compared.add(name)
    return compared
