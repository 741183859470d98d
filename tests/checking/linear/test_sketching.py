"""The sketch of a plain model takes bounded work, on any thread."""

import math

import verides as vd
from verides.checking.linear import sketching
from verides.checking.linear.conditions import at_least, every, some
from verides.compiler import Purpose, compile_model
from verides.flow import Flow, Pool, Source, delay


def test_a_condition_knows_the_size_that_sharing_gives_it():
    condition = at_least({0: 1}, 1)
    for level in range(1, 61):
        either = (every([some([condition, at_least({level: 1}, n)])]) for n in (1, 2))
        condition = every(either)
    assert condition.size > 2**60


def test_a_flow_whose_conditions_multiply_is_still_sketched():
    crane, jig, work = Pool("crane"), Pool("jig"), vd.Exponential(mean=1)
    model = Flow(
        Source("fitter", rate=0.2).then(crane.seize(), delay(work), jig.use(1), crane.release()),
        Source("welder", rate=0.2).then(jig.seize(), delay(work), crane.use(1), jig.release()),
        invariants={"few wait": lambda world: world.waiting(crane) <= 4},
    )
    system = sketching._Sketch(model, compile_model(model, Purpose.ANALYSE), math.inf).system()
    assert system.moves
    assert system.goals["few wait"].size == 1
