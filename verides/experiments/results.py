"""What an experiment found."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from verides.experiments.design import Experiment
from verides.experiments.estimates import Estimate
from verides.experiments.plain import violation_json
from verides.experiments.replication import Replication
from verides.kernel.violation import Violation

FORMAT_VERSION = 1


@frozen(kw_only=True)
class Result:
    experiment: Experiment
    """As it was run, with every default filled in."""
    engine: str
    measures: Mapping[str, Estimate]
    """Empty after a violation: a broken model's figures mean nothing."""
    replications: tuple[Replication, ...] = field(repr=False)
    """Those that finished, in order."""
    violation: Violation | None = None
    """What ended replication number `len(replications)`, and the experiment with it."""
    notes: tuple[str, ...] = ()
    """What a reader should know before trusting the figures or waiting for more."""
    compile_seconds: float = field(default=0.0, eq=False)
    run_seconds: float = field(default=0.0, eq=False)

    @property
    def stops(self) -> dict[str, int]:
        """How many replications stopped for each reason."""
        return dict(Counter(each.stop.value for each in self.replications))

    @property
    def stop(self) -> str:
        """Why the replications stopped: a `Stop`, or `mixed`, or `violation`."""
        if self.violation:
            return "violation"
        return next(iter(self.stops)) if len(self.stops) == 1 else "mixed"

    @property
    def events(self) -> int:
        """How many events fired without fault, in all replications together."""
        last_good = self.violation.last_good if self.violation else None
        return sum(each.events for each in self.replications) + (
            last_good.events if last_good else 0
        )

    @property
    def time(self) -> float:
        """The mean of the replications' last times, or the time of the violation."""
        if self.violation:
            return self.violation.time
        return statistics.mean(each.time for each in self.replications)

    def to_json(self) -> dict[str, Any]:
        """Plain data that `json.dumps` accepts with `allow_nan=False`."""
        data = {
            "version": FORMAT_VERSION,
            "engine": self.engine,
            "stop": self.stop,
            "stops": self.stops,
            "events": self.events,
            "time": self.time,
            "experiment": self.experiment.to_json(),
            "seconds": {"compile": self.compile_seconds, "run": self.run_seconds},
            "measures": {name: found.to_json() for name, found in self.measures.items()},
            "notes": list(self.notes),
        }
        if self.violation:
            replication = len(self.replications)
            data["violation"] = violation_json(self.violation) | {"replication": replication}
        return data
