"""Customers queue for one clerk, as a Petri net."""

import verides as vd
from verides.nets import Net, Transition

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    return Net(
        {"waiting": 0, "idle": 1, "serving": 0},  # Places, with their first tokens.
        # A transition takes tokens from its inputs and gives tokens to its outputs.
        # It fires at a `rate`, after a `delay` or, with neither, at once.
        [
            Transition("arrive", outputs="waiting", rate=arrival_rate),
            Transition("begin", inputs=["waiting", "idle"], outputs="serving"),
            Transition("finish", "serving", "idle", delay=vd.Exponential(mean=mean_service)),
        ],
        # A claim is tested at every event, and `verides check` proves it for every run.
        invariants={"the clerk is idle or serving": lambda m: m.idle + m.serving == 1},
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"tokens.serving": theory})
