"""The jobs of the command line, as `vd.run`, `vd.check` and the rest offer them."""

from verides.api.deciding import audit, check, explore, replay, solve, staff
from verides.api.describing import report, show
from verides.api.simulating import compare, event_log, run, sweep, trace

__all__ = [
    "audit",
    "check",
    "compare",
    "event_log",
    "explore",
    "replay",
    "report",
    "run",
    "show",
    "solve",
    "staff",
    "sweep",
    "trace",
]
