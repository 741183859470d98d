import numpy as np
import pytest
from scipy import sparse

from verides.chains.iteration import Sweeper
from verides.chains.refusals import Budget


def some_rates(shape):
    chance = np.random.default_rng(1)
    rates = chance.random((40, 40)) * (chance.random((40, 40)) < 0.2) * (1 - np.eye(40))
    return shape(rates * 10 ** chance.uniform(-2, 2, (40, 1)))


@pytest.mark.parametrize("shape", [np.array, np.triu, np.tril], ids=["both", "upper", "lower"])
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("is_careful", [False, True])
def test_iteration_agrees_with_dense_elimination(shape, is_transposed, is_careful):
    rates, b = some_rates(shape), np.arange(40.0)
    diagonal = 1.1 * rates.sum(axis=1) + 0.01
    matrix = np.diag(diagonal) - rates
    sweeper = Sweeper(sparse.csr_array(rates), diagonal, Budget(60, None))
    found = sweeper.solve(b, 1e-13, is_careful, is_transposed)
    expected = np.linalg.solve(matrix.T if is_transposed else matrix, b)
    assert found == pytest.approx(expected, rel=1e-8, abs=1e-8)


def test_sweeps_settle_where_the_flows_balance():
    rates = some_rates(np.array)
    leaving = rates.sum(axis=1)
    shares = Sweeper(sparse.csr_array(rates), leaving, Budget(60, None)).settled(100)
    assert shares.sum() > 0
    assert shares @ rates == pytest.approx(shares * leaving)
