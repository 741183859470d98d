"""Runs a counterexample or a witness again on the reference kernel."""

from collections.abc import Mapping
from math import inf
from typing import TYPE_CHECKING, Any

from verides.checking.deciders import Faithful, Lenient
from verides.checking.evidence import Script
from verides.checking.properties import PURE, examined
from verides.checking.purity import impurity
from verides.checking.runs import Play
from verides.checking.script_format import script_from_json
from verides.checking.trace import Trace
from verides.kernel import stopwatch
from verides.kernel.advance import advance
from verides.kernel.errors import ModelError, VeridesError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start
from verides.kernel.violation import Violation

if TYPE_CHECKING:
    from verides.compiler import Program

_TRIES_AT_IMPURITY = 20
_EVENTS_AT_A_TIME = 5_000


class NotReproduced(VeridesError):
    """The model no longer does what the trace shows: it was repaired, or otherwise changed."""


def replay(model: Model[Any], trace: Trace | Mapping[str, Any]) -> Trace:
    """Follow a trace, or its `to_json()`, and return what the reference kernel made of it."""
    if not isinstance(model, Model):
        raise ModelError(f"replay takes a vd.Model, not {model!r}")
    name, script = (
        (trace.name, trace.script) if isinstance(trace, Trace) else script_from_json(trace)
    )
    model = examined(model)
    return reproduce(model, name, script, lead_in(model, script))


def lead_in(model: Model[Any], script: Script, deadline: float = inf) -> Snapshot[Any] | None:
    """Where the lead-in ends on the reference kernel. None if there is none, or no time for it."""
    began, snapshot = stopwatch.now(), None
    for made in range(0, script.lead_in, _EVENTS_AT_A_TIME):
        if made and began + (stopwatch.now() - began) * script.lead_in / made > deadline:
            return None
        events = min(_EVENTS_AT_A_TIME, script.lead_in - made)
        try:
            snapshot = advance(model, snapshot or start(model, script.seed), events=events).snapshot
        except Violation as violation:
            raise NotReproduced(f"the run ends earlier: {violation}") from violation
    return snapshot


def reproduce(
    model: Model[Any],
    name: str,
    script: Script,
    origin: Snapshot[Any] | None = None,
    deadline: float = inf,
    program: "Program | None" = None,
) -> Trace:
    """`origin` is where the script's lead-in ends, and `program` the model, if it is compiled."""
    if name == PURE:
        for _ in range(_TRIES_AT_IMPURITY):
            play = Play(model, Lenient(script.decisions), origin=origin).run(script.events)
            if trace := impurity(play):
                return trace
        raise NotReproduced(f"the run came out the same in {_TRIES_AT_IMPURITY} tries")
    play = Play(model, Faithful(script.decisions), {name}, origin)
    play.run(script.events, done=lambda play: name in play.hits)
    if name in play.hits:
        return play.trace(name, play.hits[name])
    if play.violation:
        raise NotReproduced(f"the run breaks another contract: {play.violation}")
    if play.hindrance:
        raise NotReproduced(f"after step {play.events:,}, {play.hindrance}")
    if claim := next((c for c in model.plan.claims["recoverable"] if c.name == name), None):
        from verides.checking.exploration.traps import loss

        if hit := loss(play, claim, deadline, program):
            return play.trace(name, hit)
    raise NotReproduced(f'the run reaches step {play.events:,} and does not show "{name}"')
