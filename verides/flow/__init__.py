"""Flows: entities that queue for resources, written as the steps that they take."""

from verides.authoring.mistakes import NotationError
from verides.flow.arrivals import Arrivals, read_arrivals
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
