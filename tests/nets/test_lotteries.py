"""Loops that take no time, and that a choice by weight ends with probability 1, or does not."""

import pytest

import verides as vd
from verides.checking.linear.method import Linear
from verides.nets import Activity, Branch, Net, Transition


class Decided(BaseException):
    pass


@pytest.fixture
def is_proved(monkeypatch):
    """Stops the check once the state equation has had its say, since a search would not end."""
    rule_out = Linear._rule_out_loops

    def stopping(self, moves):
        rule_out(self, moves)
        raise Decided(self.inquiry.cases["time advances"].proof)

    monkeypatch.setattr(Linear, "_rule_out_loops", stopping)

    def ask(*transitions):
        net = Net({"idle": 1, "p": 0, "key": 1}, [GO, *transitions])
        with pytest.raises(Decided) as decided:
            vd.check(net)
        return decided.value.args[0] is not None

    return ask


GO, AGAIN = Transition("go", "idle", "p", rate=1), Transition("again", "p", "p")


def test_a_retry_loop_is_proved_to_end_with_probability_one():
    found = vd.check(Net({"idle": 1, "p": 0}, [GO, AGAIN, Transition("out", "p", "idle")]))
    [progress] = [each for each in found.properties if each.name == "time advances"]
    assert found.verdict == "proved"
    assert any("probability 0" in line for line in progress.assumptions)


@pytest.mark.parametrize(
    "way_out",
    [
        Transition("out", "p", "idle", weight=0),
        Transition("out", "p", "idle", weight=1e-7),
        Transition("out", "p", "idle", priority=-1),
        Transition("out", "p", "idle", late=True),
        Transition("out", "p", "idle", rate=1),
        Transition("out", "p", "idle", inhibitors="key"),
        Transition("out", "p", "idle", guard=lambda m: m.key == 0),
        Transition("out", {"p": 2}, "idle"),
    ],
)
def test_a_way_out_that_is_not_always_there_proves_nothing(is_proved, way_out):
    assert not is_proved(AGAIN, way_out)


@pytest.mark.parametrize(("splits", "dies_out"), [(0.4, True), (0.5, False), (0.6, False)])
def test_a_branching_process_must_have_under_one_child_on_average(is_proved, splits, dies_out):
    split = Transition("split", "p", {"p": 2}, weight=splits)
    assert is_proved(split, Transition("die", "p", weight=1 - splits)) is dies_out
    branches = [Branch(splits, {"p": 2}), Branch(1 - splits, {})]
    assert is_proved(Activity("live", "p", duration=0, branches=branches)) is dies_out
