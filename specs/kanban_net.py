"""The Kanban system of Ciardo and Tilgner: four copies of one subnet, joined by a fork and a join.

A part needs a card to enter a cell, and may be reworked there. It goes from cell 1 to cells 2 and 3
together, and from both to cell 4.
"""

import verides as vd
from verides.nets import Net, Subnet, Transition

SPEEDS = {"cell1": 1.2, "cell2": 1.4, "cell3": 1.3, "cell4": 1.1}


def cell(cards, speed):
    return Subnet(
        {"cards": cards, "work": 0, "rework": 0, "done": 0},
        [
            Transition("accept", "work", "done", rate=0.7 * speed),
            Transition("reject", "work", "rework", rate=0.3 * speed),
            Transition("retry", "rework", "work", rate=0.3),
        ],
    )


def model(cards=1):
    def keeps_its_cards(name):
        return lambda m: cards == sum(m[f"{name}.{p}"] for p in ("cards", "work", "rework", "done"))

    return Net(
        parts=[cell(cards, speed).named(name) for name, speed in SPEEDS.items()],
        transitions=[
            Transition("enter", "cell1.cards", "cell1.work", rate=1),
            Transition(
                "fork",
                inputs=["cell1.done", "cell2.cards", "cell3.cards"],
                outputs=["cell1.cards", "cell2.work", "cell3.work"],
                rate=0.4,
            ),
            Transition(
                "join",
                inputs=["cell2.done", "cell3.done", "cell4.cards"],
                outputs=["cell2.cards", "cell3.cards", "cell4.work"],
                rate=0.5,
            ),
            Transition("leave", "cell4.done", "cell4.cards", rate=0.9),
        ],
        invariants={f"{name} keeps its cards": keeps_its_cards(name) for name in SPEEDS},
    )


EXACT = "the Quantitative Verification Benchmark Set, kanban with t = 1"
experiment = vd.Experiment(
    purpose="How many parts pass through in a unit of time?",
    until=100_000,
    warmup=100,
    reps=10,
    expect={"throughput.enter": vd.Expect(0.0925846, 0.001, EXACT)},
)
