"""Customers queue for one clerk, as an activity cycle diagram."""

import math

import verides as vd
from verides.acd import ACD, Activity, Entity

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    return ACD(
        # Each type of entity goes round a cycle, in which queues and activities alternate.
        Entity("customer", math.inf, "outside -> arrive -> line -> serve -> outside"),
        Entity("door", 1, "open -> arrive -> open"),  # It lets them in one after another.
        Entity("clerk", 1, "idle -> serve -> idle"),
        # An activity starts once every cycle that passes through it has an entity waiting.
        Activity("arrive", vd.Exponential(rate=arrival_rate)),
        Activity("serve", vd.Exponential(mean=mean_service)),
        # A claim is tested at every event, and `verides check` proves it for every run.
        invariants={"the clerk serves one at a time": lambda m: m.active("serve") <= 1},
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"clerk.utilization": theory})
