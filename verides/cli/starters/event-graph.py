"""Customers queue for one clerk, as an event graph."""

import verides as vd
from verides.eventgraph import Add, Edge, EventGraph, Subtract, Vertex

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    return EventGraph(
        {"waiting": 0, "busy": 0},  # The state. A function's parameters name what it reads.
        # A vertex is an event: it changes the state, and its edges schedule others.
        Vertex("Run", Edge("Enter")),  # Run fires first.
        Vertex(
            "Enter",
            Add("waiting"),
            Edge("Enter", after=vd.Exponential(rate=arrival_rate)),
            Edge("Start", when=lambda busy: busy == 0),
        ),
        Vertex(
            "Start",
            Subtract("waiting"),
            Add("busy"),
            Edge("Leave", after=vd.Exponential(mean=mean_service)),
            # The lowest goes first. Take this out, and `verides check` finds a double start.
            priority=-1,
        ),
        Vertex("Leave", Subtract("busy"), Edge("Start", when=lambda waiting: waiting > 0)),
        # A claim is tested at every event, and `verides check` proves it for every run.
        invariants={"the clerk serves one at a time": lambda busy: busy <= 1},
        averages={"utilization": "busy", "queue": "waiting"},
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"utilization": theory})
