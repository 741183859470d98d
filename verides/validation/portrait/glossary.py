"""What the measures that each notation keeps by itself mean.

An entry is a name, a unit and a definition. `{}` stands for one of the model's things.
"""

from typing import NamedTuple

TIME, RATE, SHARE, NUMBER = "time", "rate", "share", ""


class Meaning(NamedTuple):
    name: str
    unit: str
    definition: str


def _meanings(*entries: tuple[str, str, str]) -> tuple[Meaning, ...]:
    return tuple(Meaning(*entry) for entry in entries)


_NET = _meanings(
    ("tokens.{}", "tokens", "The time average of the tokens in {}."),
    ("firings.{}", NUMBER, "How often {} fired. An activity counts when it ends."),
    ("throughput.{}", RATE, "The firings of {}, over the time measured."),
    ("active.{}", NUMBER, "The time average of the instances of {} in progress."),
)
_ACTIVITIES = _meanings(
    ("{}.count", NUMBER, "How many instances of {} ended."),
    ("{}.active", NUMBER, "The time average of the instances of {} in progress."),
)
_FLOW = _meanings(
    ("arrivals", "entities", "How many entities came."),
    ("throughput", "entities", "How many entities left, other than the lost."),
    ("losses", "entities", "How many left by reneging, balking, finding no room or being lost."),
    ("unfinished", "entities", "How many are inside at the end. No time in system includes them."),
    ("inside", "entities", "The time average of the entities inside."),
    ("time_in_system", TIME, "From arrival to leaving, of each that left and was not lost."),
    ("wait", TIME, "From joining any queue to the grant, zero waits included."),
    ("{}.arrivals", "entities", "How many entities came from {}."),
    ("{}.reneged.wait", TIME, "How long each that gave up on {} had waited."),
    ("{}.put.wait", TIME, "The wait to fill {}, zero waits included."),
    ("{}.put.queue", "entities", "The time average of those waiting to fill {}."),
    ("{}.wait", TIME, "From joining the queue for {} to its grant, zero waits included."),
    ("{}.queue", "entities", "The time average of those waiting for {}."),
    ("{}.busy", "units", "The time average of the units of {} that are held."),
    ("{}.utilization", SHARE, "Unit time held over unit time on duty, overtime included, of {}."),
    ("{}.lost", "entities", "How many found no room at {}."),
    ("{}.balked", "entities", "How many would not join the queue for {}."),
    ("{}.reneged", "entities", "How many gave up waiting for {}."),
    ("{}.blocked", "entities", "The time average of those blocked for want of room at {}."),
    ("{}.on_duty", "units", "The time average of the units of {} on duty, overtime included."),
    ("{}.down", "units", "The time average of the units of {} that are broken."),
    ("{}.failures", NUMBER, "How often a unit of {} broke."),
    ("{}.interruptions", NUMBER, "How often a job at {} was interrupted."),
    ("{}.interrupted", TIME, "The wait of an interrupted job to go on at {}."),
    ("{}.level", NUMBER, "The time average of the level of {}."),
    ("{}.size", "entities", "The size of each batch made at {}."),
    ("{}.time", TIME, "From arrival to leaving, of each entity that left as {}."),
)
_NETWORK = _meanings(
    ("L", "jobs", "The time average of the jobs inside."),
    ("W", TIME, "From entry to exit or, if closed, between a job's arrivals at the first station."),
    (
        "throughput",
        RATE,
        "Exits in a unit of time or, if closed, visits ended at the first station.",
    ),
    ("{}.L", "jobs", "The time average of the jobs at {}, waiting or in service."),
    ("{}.Lq", "jobs", "The time average of the jobs waiting at {}."),
    ("{}.utilization", SHARE, "The time average of the share of the servers of {} that are busy."),
    ("{}.W", TIME, "The stay of one visit to {}, observed when it ends."),
    ("{}.Wq", TIME, "The wait of one visit to {}, observed when service starts."),
    ("{}.throughput", RATE, "Visits to {} that ended, over the time measured."),
    ("{}.visits", NUMBER, "The throughput of {} over that of the whole."),
)
_QUEUE = _meanings(
    ("utilization", SHARE, "The time average of the busy servers, over their number."),
    ("L", "customers", "The time average of those present, waiting or in service."),
    ("Lq", "customers", "The time average of those waiting."),
    ("W", TIME, "The stay of each admitted customer, those who give up included."),
    ("Wq", TIME, "The wait of each admitted customer, zero waits and those who give up included."),
    ("throughput", RATE, "Services completed, over the time measured."),
    ("p0", SHARE, "The share of time with nobody present."),
    ("p_wait", SHARE, "The share of admitted customers who find every server busy."),
    ("p_block", SHARE, "The share of arrivals that are turned away."),
    ("p_wait_offered", SHARE, "The share of all arrivals that are admitted and must wait."),
    ("p_full", SHARE, "The share of time with as many present as there can be."),
    ("p_abandon", SHARE, "The share of arrivals that give up."),
)
_CYCLES = _meanings(
    ("{}.length", "entities", "The time average of the entities in {}."),
    ("{}.wait", TIME, "The wait of each entity that has left {}, zero waits included."),
    ("{}.throughput", RATE, "The instances of {} that ended, over the time measured."),
    ("{}.busy", "entities", "The time average of the number of {} in activities."),
    ("{}.utilization", SHARE, "The time average of the share of {} that are in activities."),
    ("{}.inside", "entities", "The time average of the number of {} inside."),
    ("{}.time", TIME, "From the end of each {}'s arrival to its return outside."),
)
_OPERATION = _meanings(
    ("elapsed", TIME, "The time measured."),
    ("{}.cycles", "units", "The units that {} counted."),
    ("{}.production", NUMBER, "The units that {} counted, times its quantity."),
    ("{}.productivity", RATE, "The production of {}, over the time measured."),
    ("{}.units", "units", "The time average of the units in {}."),
    ("{}.occupied", SHARE, "The share of time in which {} holds a unit."),
    ("{}.idle", SHARE, "The time average of the units in {}, over those that it starts with."),
    ("{}.count", NUMBER, "How many instances of {} ended, or how many units it passed on."),
)
_HIERARCHY = _meanings(
    ("{}.utilization", SHARE, "The time average of the share of {} in use."),
    ("{}.busy", "units", "The time average of the units of {} in use."),
    ("{}.queue", "items", "The time average of the items waiting on {}."),
    ("{}.wait", TIME, "The mean wait on {}, by Little's law: its queue over its flow."),
    ("{}.throughput", RATE, "Items of {} that left the model, over the time measured."),
)

GLOSSARY = {
    "acd.cycles": (*_CYCLES, *_ACTIVITIES, *_NET),
    "cyclone.operation": (*_OPERATION, *_ACTIVITIES, *_NET),
    "flow.chart": _FLOW,
    "flow.network": _NETWORK,
    "idef0.hierarchy": (*_HIERARCHY, *_ACTIVITIES, *_NET),
    "nets.net": _NET,
    "notations.kendall.queue": _QUEUE,
}
"""By the module of a model's origin. The first entry that fits a name applies."""
