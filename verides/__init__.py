"""Discrete-event simulation with contracts: one model, simulated, searched and proved."""

from importlib import import_module
from typing import TYPE_CHECKING

from verides.kernel.advance import Run, Stop, advance, increments, instant
from verides.kernel.contracts import Capacity, Count
from verides.kernel.distributions import (
    Bernoulli,
    Constant,
    Discrete,
    DiscreteUniform,
    Distribution,
    Empirical,
    Erlang,
    Exponential,
    Gamma,
    Geometric,
    Hyperexponential,
    Lognormal,
    Normal,
    Poisson,
    Scipy,
    Sequence,
    Triangular,
    Uniform,
    Weibull,
)
from verides.kernel.effects import (
    Effect,
    Outcome,
    cancel,
    count,
    observe,
    pause,
    resume,
    schedule,
    stop,
)
from verides.kernel.errors import LimitError, ModelError, VeridesError
from verides.kernel.events import draw, part, when
from verides.kernel.model import Model, compose, each
from verides.kernel.snapshot import Snapshot, measures, warmed_up
from verides.kernel.statistics import Measure, Measures
from verides.kernel.step import start, step
from verides.kernel.values import Array, PriorityQueue, Queue, Stack
from verides.kernel.violation import Violation

_LAZY = {
    "verides.experiments": ("Estimate", "Expect", "Experiment", "Result", "Trace"),
    "verides.notations": ("Spec", "SpecError", "load"),
}

if TYPE_CHECKING:
    from verides.experiments import Estimate, Expect, Experiment, Result, Trace
    from verides.notations import Spec, SpecError, load
else:

    def __getattr__(name):
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'verides' has no attribute {name!r}")


__all__ = [
    "Array",
    "Bernoulli",
    "Capacity",
    "Constant",
    "Count",
    "Discrete",
    "DiscreteUniform",
    "Distribution",
    "Effect",
    "Empirical",
    "Erlang",
    "Estimate",
    "Expect",
    "Experiment",
    "Exponential",
    "Gamma",
    "Geometric",
    "Hyperexponential",
    "LimitError",
    "Lognormal",
    "Measure",
    "Measures",
    "Model",
    "ModelError",
    "Normal",
    "Outcome",
    "Poisson",
    "PriorityQueue",
    "Queue",
    "Result",
    "Run",
    "Scipy",
    "Sequence",
    "Snapshot",
    "Spec",
    "SpecError",
    "Stack",
    "Stop",
    "Trace",
    "Triangular",
    "Uniform",
    "VeridesError",
    "Violation",
    "Weibull",
    "advance",
    "cancel",
    "compose",
    "count",
    "draw",
    "each",
    "increments",
    "instant",
    "load",
    "measures",
    "observe",
    "part",
    "pause",
    "resume",
    "schedule",
    "start",
    "step",
    "stop",
    "warmed_up",
    "when",
]
