"""A chain may stand still while its model goes on."""

import verides as vd
from tests.chains.rig import E, assert_values, solved


def test_a_model_whose_events_go_on_is_not_absorbed():
    def tick(s, now):
        return (1, now), [vd.schedule(tick, after=E(rate=2))]

    model = vd.Model(
        initial=(0, 0.0),
        events=[tick],
        start=[vd.schedule(tick, after=E(rate=2))],
        averages={"begun": lambda s: s[0], "last tick": lambda s: s[1]},
    )
    solution = solved(model)
    assert_values(solution, {"begun": 1})
    assert "time_to_absorption" not in solution.measures
    assert not solution.details["absorbed"]
