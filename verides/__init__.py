"""Discrete-event simulation with contracts: one model, simulated, searched and proved.

PYTEST_DONT_REWRITE: pytest would otherwise warn if verides is imported before it starts.
"""

import sys
from importlib import import_module
from types import ModuleType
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
from verides.kernel.events import Chance, draw, draws, part, when
from verides.kernel.families import Names, each
from verides.kernel.model import Model, compose
from verides.kernel.snapshot import Snapshot, measures, warmed_up
from verides.kernel.statistics import Measure, Measures, pooled
from verides.kernel.step import inject, start, step
from verides.kernel.values import Array, PriorityQueue, Queue, Stack
from verides.kernel.violation import Violation

__version__ = "0.1.0"

_LAZY = {
    "verides.auditing": ("Audit", "EventLog"),
    "verides.api": (
        "audit",
        "event_log",
        "check",
        "compare",
        "explore",
        "probability",
        "replay",
        "report",
        "run",
        "show",
        "solve",
        "staff",
        "sweep",
        "trace",
    ),
    "verides.embedding": ("Event", "Halt", "Reason", "Simulation"),
    "verides.exact": ("NoMethod", "Solution", "Unreachable", "Unsolved", "Unstable"),
    "verides.experiments": ("Estimate", "Expect", "ExpectTable", "Experiment", "Result", "Trace"),
    "verides.checkpoints": ("load_snapshot", "save_snapshot"),
    "verides.experiments.reopening": ("load_result",),
    "verides.experiments.results": ("NotSaved",),
    "verides.experiments.laws": ("Balance", "Little"),
    "verides.notations.observed": ("Observed",),
    "verides.studies": ("Probability", "Sweep"),
    "verides.notations": ("Spec", "SpecError", "load"),
}

if TYPE_CHECKING:
    from verides.api import (
        audit,
        check,
        compare,
        event_log,
        explore,
        probability,
        replay,
        report,
        run,
        show,
        solve,
        staff,
        sweep,
        trace,
    )
    from verides.auditing import Audit, EventLog
    from verides.checkpoints import load_snapshot, save_snapshot
    from verides.embedding import Event, Halt, Reason, Simulation
    from verides.exact import NoMethod, Solution, Unreachable, Unsolved, Unstable
    from verides.experiments import Estimate, Expect, ExpectTable, Experiment, Result, Trace
    from verides.experiments.laws import Balance, Little
    from verides.experiments.reopening import load_result
    from verides.experiments.results import NotSaved
    from verides.notations import Spec, SpecError, load
    from verides.notations.observed import Observed
    from verides.studies import Probability, Sweep
else:

    class _Package(ModuleType):
        def __getattr__(self, name):
            for module, names in _LAZY.items():
                if name in names:
                    return getattr(import_module(module), name)
            raise AttributeError(f"module 'verides' has no attribute {name!r}")

        def __setattr__(self, name, value):
            # Importing the package `verides.report` must not displace the function of that name.
            if not (name == "report" and isinstance(value, ModuleType)):
                super().__setattr__(name, value)

        def __dir__(self):
            return __all__

    sys.modules[__name__].__class__ = _Package


__all__ = [
    "Array",
    "Audit",
    "Balance",
    "Bernoulli",
    "Capacity",
    "Chance",
    "Constant",
    "Count",
    "Discrete",
    "DiscreteUniform",
    "Distribution",
    "Effect",
    "Empirical",
    "Erlang",
    "Estimate",
    "Event",
    "EventLog",
    "Expect",
    "ExpectTable",
    "Experiment",
    "Exponential",
    "Gamma",
    "Geometric",
    "Halt",
    "Hyperexponential",
    "LimitError",
    "Little",
    "Lognormal",
    "Measure",
    "Measures",
    "Model",
    "ModelError",
    "Names",
    "NoMethod",
    "Normal",
    "NotSaved",
    "Observed",
    "Outcome",
    "Poisson",
    "PriorityQueue",
    "Probability",
    "Queue",
    "Reason",
    "Result",
    "Run",
    "Scipy",
    "Sequence",
    "Simulation",
    "Snapshot",
    "Solution",
    "Spec",
    "SpecError",
    "Stack",
    "Stop",
    "Sweep",
    "Trace",
    "Triangular",
    "Uniform",
    "Unreachable",
    "Unsolved",
    "Unstable",
    "VeridesError",
    "Violation",
    "Weibull",
    "advance",
    "audit",
    "cancel",
    "check",
    "compare",
    "compose",
    "count",
    "draw",
    "draws",
    "each",
    "event_log",
    "explore",
    "increments",
    "inject",
    "instant",
    "load",
    "load_result",
    "load_snapshot",
    "measures",
    "observe",
    "part",
    "pause",
    "pooled",
    "probability",
    "replay",
    "report",
    "resume",
    "run",
    "save_snapshot",
    "schedule",
    "show",
    "solve",
    "staff",
    "start",
    "step",
    "stop",
    "sweep",
    "trace",
    "warmed_up",
    "when",
]
