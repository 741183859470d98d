"""Running a model: engines, replications, intervals and traces."""

from verides.experiments.choice import Choice
from verides.experiments.design import Expect, ExpectTable, Experiment
from verides.experiments.engines import Engine, EngineName, choose
from verides.experiments.estimates import Estimate, estimate, interval
from verides.experiments.laws import Balance, Little
from verides.experiments.replication import Replication
from verides.experiments.results import Result
from verides.experiments.simulation import simulate
from verides.experiments.tracing import Pending, Row, Trace, trace
from verides.experiments.windows import Series

__all__ = [
    "Balance",
    "Choice",
    "Engine",
    "EngineName",
    "Estimate",
    "Expect",
    "ExpectTable",
    "Experiment",
    "Little",
    "Pending",
    "Replication",
    "Result",
    "Row",
    "Series",
    "Trace",
    "choose",
    "estimate",
    "interval",
    "simulate",
    "trace",
]
