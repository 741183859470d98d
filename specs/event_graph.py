"""A queue with several servers as an event graph, checked against Erlang's delay formula."""

from math import factorial

import verides as vd
from verides.eventgraph import Add, Edge, EventGraph, Observe, Pop, Push, Subtract, Vertex

time_unit = "minute"


def model(servers: int = 2, rate=1.5, mean_service=1.0, start_priority: int = -1):
    """With `start_priority=0`, an arrival can come between a Start's scheduling and its firing."""
    return EventGraph(
        {"line": vd.Queue(), "S": servers},
        Vertex("Run", Edge("Enter")),
        Vertex(
            "Enter",
            Push("line", "now"),
            Edge("Enter", after=vd.Exponential(rate=rate)),
            Edge("Start", when=lambda S: S > 0),
        ),
        Vertex(
            "Start",
            Subtract("S"),
            Pop("line", into="since"),
            Observe("wait", lambda now, since: now - since),
            Edge("Leave", after=vd.Exponential(mean=mean_service)),
            priority=start_priority,
        ),
        Vertex("Leave", Add("S"), Edge("Start", when=lambda line: len(line) > 0)),
        invariants={
            "no server starts twice": lambda S: S >= 0,
            "every server is free or at work": lambda S, pending: S + pending("Leave") == servers,
        },
        settled={"no server idles while a job waits": lambda S, line: S == 0 or not line},
        averages={"queue": "line", "utilization": lambda S: 1 - S / servers},
    )


def experiment(servers, rate, mean_service):
    load = rate * mean_service
    if load >= servers:
        return vd.Experiment(until=1000, reps=10, note="The queue grows without end.")
    tail = load**servers / factorial(servers) / (1 - load / servers)
    delayed = tail / (tail + sum(load**k / factorial(k) for k in range(servers)))
    wait = delayed * mean_service / (servers - load)
    theory = {"wait": wait, "queue": rate * wait, "utilization": load / servers}
    expect = {
        name: vd.Expect(value, 0.05, "M/M/c", relative=True) for name, value in theory.items()
    }
    return vd.Experiment(until=50_000, warmup=500, reps=10, expect=expect)
