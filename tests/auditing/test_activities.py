"""Logs of a machine shop, made by SimPy, against its activity cycle diagram."""

import random

import pytest
import simpy

import verides as vd
from verides.acd import ACD, Activity, Entity


def shop(operators, **attributes):
    cycle = "ready -> run -> stopped -> reset -> ready"
    return ACD(
        Entity("machine", 6, cycle, attributes=attributes),
        Entity("operator", operators, "idle -> reset -> idle"),
        Activity("run", vd.Exponential(mean=10)),
        Activity("reset", vd.Exponential(mean=3)),
    )


def log_with_two_operators(has_ids):
    env, chance, rows = simpy.Environment(), random.Random(1), [("time", "event", "Machine")]
    operators = simpy.Resource(env, 2)

    def activity(name, machine, mean):
        rows.append((env.now, f"start {name}", machine))
        yield env.timeout(chance.expovariate(1 / mean))
        rows.append((env.now, f"end {name}", machine))

    def life(machine):
        while True:
            yield from activity("run", machine, 10)
            with operators.request() as request:
                yield request
                yield from activity("reset", machine, 3)

    for name in "ABCDEF":
        env.process(life(name))
    env.run(80)
    return rows if has_ids else [row[:2] for row in rows]


@pytest.mark.parametrize(("operators", "verdict"), [(1, "broken"), (2, "kept"), (3, "broken")])
def test_like_entities_need_no_ids(operators, verdict):
    assert vd.audit(shop(operators), log_with_two_operators(False)).verdict == verdict


@pytest.mark.parametrize(("operators", "verdict"), [(2, "kept"), (3, "broken")])
def test_ids_pair_the_starts_and_ends_of_unlike_entities(operators, verdict):
    model = shop(operators, size=[1, 2, 3, 4, 5, 6])
    assert vd.audit(model, log_with_two_operators(True)).verdict == verdict


def test_a_column_of_row_numbers_rules_nothing_out():
    _, *rows = log_with_two_operators(False)
    numbered = [("id", "time", "event"), *((n, *row) for n, row in enumerate(rows))]
    assert vd.audit(shop(2), numbered).verdict == "kept"
