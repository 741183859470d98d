"""Running a model: engines, replications, intervals and traces."""

from verides.experiments.design import Expect, ExpectTable, Experiment
from verides.experiments.engines import Engine, EngineName, choose
from verides.experiments.estimates import Estimate, estimate, interval
from verides.experiments.replication import Replication
from verides.experiments.results import Result
from verides.experiments.simulation import simulate
from verides.experiments.tracing import Pending, Row, Trace, trace

__all__ = [
    "Engine",
    "EngineName",
    "Estimate",
    "Expect",
    "ExpectTable",
    "Experiment",
    "Pending",
    "Replication",
    "Result",
    "Row",
    "Trace",
    "choose",
    "estimate",
    "interval",
    "simulate",
    "trace",
]
