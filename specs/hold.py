"""The hold model, which times a calendar: each of many timers starts again when it fires."""

from typing import Any

import verides as vd
from verides.flow import Flow, Source, delay, record, repeat


def model(timers: int = 10_000) -> vd.Model[Any]:
    ticking = repeat(delay(vd.Exponential(mean=1)), record("fired"))
    return Flow(
        Source("timer", population=timers).then(ticking),
        derived={"life": lambda m: timers * m.elapsed / m["fired"].mean},
    )


def experiments(timers: int) -> dict[str, vd.Experiment]:
    life = vd.Expect(1, 0.005, "each timer fires as a Poisson process of rate 1")
    return {"a million events": vd.Experiment(until=1e6 / timers, reps=5, expect={"life": life})}
