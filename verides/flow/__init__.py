"""Flows: entities that queue for resources, written as the steps that they take."""

from importlib import import_module
from typing import TYPE_CHECKING

from verides.authoring.mistakes import NotationError
from verides.flow.chart import Flow
from verides.flow.network import Network, Station
from verides.flow.present import InService, Present, Waiting
from verides.flow.resources import Failure, Pool, Stock, Variable
from verides.flow.sources import Source
from verides.flow.steps import Step
from verides.flow.timetable import Timetable
from verides.flow.words import (
    assign,
    batch,
    choose,
    combine,
    delay,
    either,
    emit,
    leave,
    record,
    repeat,
    route,
    seize,
    spawn,
    split,
    together,
    use,
    wait_until,
    when,
)
from verides.flow.world import World

if TYPE_CHECKING:
    from verides.flow.arrivals import Arrivals, read_arrivals
else:

    def __getattr__(name):
        """The reader of CSV loads on first use."""
        if name not in ("Arrivals", "read_arrivals"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("verides.flow.arrivals"), name)


__all__ = [
    "Arrivals",
    "Failure",
    "Flow",
    "InService",
    "Network",
    "NotationError",
    "Pool",
    "Present",
    "Source",
    "Station",
    "Step",
    "Stock",
    "Timetable",
    "Variable",
    "Waiting",
    "World",
    "assign",
    "batch",
    "choose",
    "combine",
    "delay",
    "either",
    "emit",
    "leave",
    "read_arrivals",
    "record",
    "repeat",
    "route",
    "seize",
    "spawn",
    "split",
    "together",
    "use",
    "wait_until",
    "when",
]
