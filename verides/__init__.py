"""Discrete-event simulation with contracts: one model, simulated, searched and proved.

PYTEST_DONT_REWRITE: pytest would otherwise warn if verides is imported before it starts.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from verides.kernel.advance import Stop, advance, increments, instant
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
from verides.kernel.events import Chance, draw, draws, part, when
from verides.kernel.families import Names, each
from verides.kernel.measuring import measures
from verides.kernel.model import Model, compose
from verides.kernel.snapshot import Snapshot, warmed_up
from verides.kernel.statistics import Measure, Measures, pooled
from verides.kernel.step import inject, start, step
from verides.kernel.values import Array, PriorityQueue, Queue, Stack
from verides.kernel.violation import Violation

__version__ = "0.1.0"

__all__ = [  # noqa: RUF022
    # Commands
    "load", "run", "sweep", "compare", "probability", "check", "replay", "explore", "solve",
    "staff", "report", "show", "trace", "event_log", "audit", "load_result",
    # Models and state
    "Model", "Count", "Capacity", "Queue", "Stack", "PriorityQueue", "Array", "when", "each",
    "Names", "compose", "part", "Measure", "Measures", "pooled",
    # Effects and draws
    "Outcome", "Effect", "schedule", "cancel", "pause", "resume", "observe", "count", "stop",
    "draw", "draws", "Chance",
    # Distributions
    "Distribution", "Exponential", "Erlang", "Hyperexponential", "Gamma", "Uniform", "Triangular",
    "Normal", "Lognormal", "Weibull", "Bernoulli", "Discrete", "DiscreteUniform", "Poisson",
    "Geometric", "Empirical", "Constant", "Sequence", "Scipy",
    # Experiments and expectations
    "Spec", "Experiment", "Expect", "Observed", "ExpectTable", "Little", "Balance",
    # Driving a run
    "Simulation", "Event", "Reason", "Snapshot", "start", "step", "instant", "advance", "Stop",
    "increments", "inject", "warmed_up", "measures", "save_snapshot", "load_snapshot",
    # Errors
    "VeridesError", "Violation", "ModelError", "SpecError", "LimitError", "NotSaved", "Unsolved",
    "Unstable", "NoMethod", "Unreachable",
]  # fmt: skip

# These load on first use. Every other name that is not imported above is in `api`.
_LAZY = {
    "verides.checkpoints": ("load_snapshot", "save_snapshot"),
    "verides.embedding": ("Event", "Reason", "Simulation"),
    "verides.exact": ("NoMethod", "Unreachable", "Unsolved", "Unstable"),
    "verides.experiments": ("Expect", "ExpectTable", "Experiment"),
    "verides.experiments.laws": ("Balance", "Little"),
    "verides.experiments.reopening": ("load_result",),
    "verides.experiments.results": ("NotSaved",),
    "verides.notations": ("Spec", "SpecError", "load"),
    "verides.notations.observed": ("Observed",),
    "verides.studies.probability": ("probability",),
}

if TYPE_CHECKING:
    from verides.api import (
        audit,
        check,
        compare,
        event_log,
        explore,
        replay,
        report,
        run,
        show,
        solve,
        staff,
        sweep,
        trace,
    )
    from verides.checkpoints import load_snapshot, save_snapshot
    from verides.embedding import Event, Reason, Simulation
    from verides.exact import NoMethod, Unreachable, Unsolved, Unstable
    from verides.experiments import Expect, ExpectTable, Experiment
    from verides.experiments.laws import Balance, Little
    from verides.experiments.reopening import load_result
    from verides.experiments.results import NotSaved
    from verides.notations import Spec, SpecError, load
    from verides.notations.observed import Observed
    from verides.studies.probability import probability
else:

    class _Package(ModuleType):
        def __getattr__(self, name):
            if name not in __all__:
                raise AttributeError(f"module 'verides' has no attribute {name!r}")
            home = next((module for module, names in _LAZY.items() if name in names), "verides.api")
            return getattr(import_module(home), name)

        def __setattr__(self, name, value):
            # Importing the package `verides.report` must not displace the function of that name.
            if not (name == "report" and isinstance(value, ModuleType)):
                super().__setattr__(name, value)

        def __dir__(self):
            return __all__

    sys.modules[__name__].__class__ = _Package
