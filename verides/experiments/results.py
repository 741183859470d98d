"""What an experiment found."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from verides.display import (
    Blocks,
    Displayed,
    Note,
    Text,
    Verdict,
    first,
)
from verides.display.words import counted, some
from verides.experiments import sheets
from verides.experiments.choice import Choice
from verides.experiments.design import Experiment
from verides.experiments.estimates import Estimate, interval
from verides.experiments.plain import violation_json
from verides.experiments.precision import stricter
from verides.experiments.replication import Replication
from verides.experiments.tables import measure_tables
from verides.experiments.windows import Series
from verides.files.stored import Format
from verides.kernel.advance import Stop
from verides.kernel.errors import ModelError
from verides.kernel.violation import Violation

FORMAT = Format("verides result", 1, "a result, as `verides run -o FILE.json` writes")
_MOST_NOTES = 8
_POINTS_PER_DOUBLING = 8


@frozen(kw_only=True, repr=False)
class Result(sheets.Tabular, Displayed):
    experiment: Experiment
    """As it was run, with every default filled in."""
    engine: str
    measures: Mapping[str, Estimate]
    """Empty after a violation: a broken model's figures mean nothing."""
    replications: tuple[Replication, ...] = field(repr=False)
    """Those that finished, in order."""
    violation: Violation | None = None
    """What ended replication number `following`, and the experiment with it."""
    first: int = 0
    """The number of the first replication, which is 0 unless one was run alone."""
    notes: tuple[str, ...] = ()
    """What a reader should know before trusting the figures or waiting for more."""
    choice: Choice | None = None
    """None unless the warm-up, the length or the number of replications was left open."""
    drifting: tuple[str, ...] = ()
    """The measures that kept growing."""
    series: Series | None = field(default=None, eq=False, repr=False)
    """The course of the pilot run, or else of replication 0 if that was watched."""
    compile_seconds: float = field(default=0.0, eq=False)
    run_seconds: float = field(default=0.0, eq=False)

    @property
    def following(self) -> int:
        """The number of the replication after those that finished."""
        return self.first + len(self.replications)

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

    def convergence(self, name: str) -> list[tuple[int, float, float, float]]:
        """A measure's mean, low and high after ever more of the replications that have a value."""
        found = self.measures[name]
        values = [value for value in found.samples if value is not None]
        steps = range(math.ceil(math.log2(len(values) + 1) * _POINTS_PER_DOUBLING) + 1)
        sizes = {min(len(values), round(2 ** (step / _POINTS_PER_DOUBLING))) for step in steps}
        level = self.experiment.confidence
        level = stricter(level) if self.choice and self.choice.precision else level
        ends = ((n, interval(values[:n], level, found.heavy_tailed)) for n in sorted(sizes))
        return [(n, statistics.fmean(values[:n]), *both) for n, both in ends if both]

    def to_json(self) -> dict[str, Any]:
        """Plain data that `json.dumps` accepts with `allow_nan=False`."""
        data = {
            **FORMAT.header,
            "engine": self.engine,
            "stop": self.stop,
            "stops": self.stops,
            "events": self.events,
            "time": self.time,
            "experiment": self.experiment.to_json(),
            "seconds": {"compile": self.compile_seconds, "run": self.run_seconds},
            "measures": {name: found.to_json() for name, found in self.measures.items()},
            "drifting": list(self.drifting),
            "notes": list(self.notes),
        }
        if self.choice:
            data["choice"] = self.choice.to_json()
        if self.violation:
            data["violation"] = violation_json(self.violation) | {"replication": self.following}
        return data

    def _sheet(self, per: sheets.Per) -> sheets.Sheet:
        if per == "point":
            return sheets.wide([sheets.figures_of_point(self.measures)], (), [()])
        if per == "replication":
            rows = list(sheets.by_replication(self.replications, self.measures))
            return sheets.wide((r[1] for r in rows), sheets.REPLICATION, (r[0] for r in rows))
        listed = sheets.with_quantiles(self.measures)
        return sheets.ESTIMATE, [(name, each.mean, each.low, each.high) for name, each in listed]

    def _gist(self) -> str:
        if self.violation:
            return f'"{self.violation.contract}" is violated at time {self.time:.12g}'
        runs = counted(len(self.replications), "replication")
        return f"of {runs}: {counted(len(self.measures), 'measure')}"

    def blocks(self, full: bool = False) -> Blocks:
        if self.violation:
            yield from self.violation.blocks(full)
            yield Verdict("violated", f"replication {self.broken}")
        else:
            yield Text(self._course())
            yield from measure_tables(self.measures, self.experiment.confidence, full)
        if any(each.batches for each in self.measures.values()):
            yield Note("intervals are by batch means, where the batches look independent.")
        yield from first(map(Note, self.notes), "note", full, _MOST_NOTES)

    @property
    def broken(self) -> str:
        """Which replication met the violation, in words."""
        return f"{self.following} of seed {self.experiment.seed} broke a contract."

    def _course(self) -> str:
        design, finished = self.experiment, len(self.replications)
        which = f"Replication {self.first}" if self.first else counted(finished, "replication")
        warmup = f", warm-up {design.warmup:g}" if design.warmup else ""
        warmup += f", both put off by up to {design.stagger:g}" if design.stagger else ""
        reasons = Counter(map(self._ending, self.replications))
        endings = [f"{why} ({n:,})" if len(reasons) > 1 else why for why, n in reasons.items()]
        compiling = f" and {self.compile_seconds:.2f} s to compile" * (self.engine == "native")
        return (
            f"{which}, stopped {' or '.join(some(endings, 3))}{warmup}, "
            f"seed {design.seed}.\n"
            f"{counted(self.events, 'event')} in {self.run_seconds:.2f} s{compiling}, "
            f"on the {self.engine} engine."
        )

    def _ending(self, replication: Replication) -> str:
        at = f" at time {replication.time:.8g}" if len(self.replications) == 1 else ""
        until = self.experiment.until if self.experiment.stagger else replication.time
        return {
            Stop.TIME: f"at time {until or 0:.12g}",
            Stop.EVENTS: f"after {counted(replication.events, 'event')}{at}",
            Stop.CONDITION: f"by the condition{at}",
            Stop.EMPTY: f"with nothing left to fire{at}",
            Stop.MODEL: f"by the model ({replication.stopped}){at}",
        }[replication.stop]


class NotSaved(ModelError):
    """The run was made, and is in `result`, but its checkpoint could not be written."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])
