import inspect

import verides as vd
from verides import acd, cyclone
from verides.nets import Net, Transition


def counterexample(model):
    [found] = [each for each in vd.check(model).properties if each.counterexample]
    return found.counterexample


def test_a_dead_marking_says_what_each_waiting_transition_lacks():
    net = Net(
        {"a": 1, "b": 1, "key": 0, "lock": 1, "idle": 0},
        [
            Transition("open", ["a", "key"]),
            Transition("pair", {"b": 3}),
            Transition("slip", "a", inhibitors="lock"),
            Transition("beg", "b", guard=lambda m: m.key > 0),
            Transition("unwanted", "idle"),
        ],
    )
    assert counterexample(net).detail.splitlines() == [
        "nothing can fire in Marking(a=1, b=1, lock=1)",
        "open waits for key",
        "pair waits for 2 more in b",
        "slip is inhibited by lock",
        "the condition of beg is false",
    ]


def test_each_step_has_its_own_line_and_label_and_a_proper_end_is_hinted():
    line = inspect.currentframe().f_lineno
    first = Transition("t1", "source", "middle", label="register")
    second = Transition("t2", "middle", "sink")
    found = counterexample(Net({"source": 1, "middle": 0, "sink": 0}, [first, second]))
    assert [(step.place.line - line, step.told) for step in found.steps[1:]] == [
        (1, ('t1 "register"',)),
        (2, ()),
    ]
    assert "may_deadlock=true" in found.detail


def test_other_notations_do_not_show_their_bookkeeping():
    diagram = acd.ACD(
        acd.Entity("ship", 1, "sea -> dock -> moored -> leave -> sea"),
        acd.Activity("dock", 1),
        acd.Activity("leave", 1, when=lambda m: m["sea"] > 0),
    )
    found = counterexample(diagram)
    assert found.steps[-1].call == "end dock(ship 1)"
    assert "in moored" in [change.path for change in found.steps[-1].changes]
    operation = cyclone.Cyclone(
        cyclone.Queue("trucks", 1),
        cyclone.Queue("loader", 1),
        cyclone.Combi("load", 1, needs=["trucks", "loader"], to=["haul", "log"]),
        cyclone.Normal("haul", 2, to="trucks"),
        cyclone.Normal("log", 1, to="trucks"),
    )
    text = counterexample(operation).text()
    assert "load waits for loader" in text
    assert "extra" not in text
