"""The tickets of batches add no states."""

from tests.chains.rig import E, assert_values, solved
from verides.flow import Flow, Pool, Source, batch


def test_a_pair_that_is_served_together_has_a_finite_chain():
    oven, desk = Pool("oven"), Pool("desk")
    pair = Source("job", population=2, rate=1)
    solution = solved(Flow(pair.then(batch(2, oven.use(E(mean=2))))))
    # A cycle is the later of two returns, which takes 1/2 + 1, and then the service.
    assert_values(solution, {"oven.busy": 2 / 3.5, "inside": (1 + 2 * 2) / 3.5})
    assert not solution.details["truncated"]

    five = Source("job", population=5, rate=1)
    solution = solved(Flow(five.then(batch(2, oven.use(E(mean=2))), desk.use(E(mean=0.25)))))
    # Each load brings two jobs to the desk.
    assert_values(solution, {"desk.busy": solution["oven.busy"].mean / 2 * 2 * 0.25})
    assert not solution.details["truncated"]


def test_a_batch_with_exponential_patience_has_a_chain():
    load = batch(2, Pool("oven").use(E(mean=2)), patience=E(mean=3))
    solution = solved(Flow(Source("job", population=1, rate=1).then(load)))
    assert_values(solution, {"oven.busy": 2 / 6, "batch.queue": 3 / 6})
