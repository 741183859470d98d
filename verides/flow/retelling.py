"""A counterexample told by entity: who arrives, takes, waits and leaves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePath
from typing import Any

from attrs import evolve

from verides.checking.deciders import Faithful, Lenient, Recorder
from verides.checking.trace import Step, Trace
from verides.flow.chart import Chart
from verides.flow.lowering import lower
from verides.flow.lowering.points import names_of
from verides.flow.resources import Stock
from verides.flow.story import SERIAL, Happening
from verides.flow.walking import everything
from verides.kernel import clock
from verides.kernel.claims import holds
from verides.kernel.distributions import Distribution
from verides.kernel.errors import VeridesError
from verides.kernel.fields import said
from verides.kernel.firing import Firing
from verides.kernel.plan import Scope
from verides.kernel.records import shown_parts
from verides.kernel.step import blank
from verides.kernel.values import Queue

_LONGEST = 30_000
_TO_SETTLE = 1_000
_OF_POOLS = {"starts": "takes", "ends": "releases", "resumes": "goes on with"}
_OF_ANY = {
    "arrives": "arrives",
    "queues": "waits for {}",
    "gives up": "gives up on {}",
    "balks": "balks at {}",
    "is lost": "finds no room at {}",
    "is interrupted": "is interrupted and loses {}",
    "is copied": "is copied",
}
_ONLY_BETWEEN_STEPS = (
    "It holds again once this instant is over. An invariant is tested between an entity's steps "
    "too: if that is not meant, give this claim under `settled`."
)


class _Listening(Firing):
    """Fires a narrated flow's events, and keeps what they tell."""

    heard: list[Happening]
    serials = 0

    def apply(self, scope: Scope, effect: object) -> None:
        if isinstance(effect, Happening):
            self.heard.append(effect)
        else:
            super().apply(scope, effect)

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        if distribution is not SERIAL:
            return super().draw(stream, distribution)
        self.serials += 1
        return self.serials


class _Narrator:
    def __init__(self, chart: Chart) -> None:
        things = list(everything((*chart.sources, *chart.shared)))
        self.places = {name: step.place for step, name in names_of(things).items()}
        stocks = [thing.name for thing in chart.shared if isinstance(thing, Stock)]
        self.transfers = {name: f"takes from {name}" for name in stocks}
        self.transfers |= {f"{name}.put": f"adds to {name}" for name in stocks}
        self.names: dict[int, str] = {}
        self.arrived: Counter[str] = Counter()

    def sentences(self, heard: Sequence[Happening]) -> Iterator[str]:
        heard = [each for each in heard if each.word not in ("", "asks")]
        for who, own in groupby(heard, self._who):
            *earlier, last = map(self._deed, own)
            yield f"{who} {', '.join(earlier)}{' and ' * bool(earlier)}{last}"

    def sources(self, heard: Sequence[Happening]) -> set[str]:
        names = (self.names[each.entity] for each in heard if each.entity in self.names)
        return {name.rpartition(" ")[0] for name in names}

    def _who(self, told: Happening) -> str:
        if told.word == "arrives":
            self.arrived[told.at] += 1
            self.names[told.entity] = f"{told.at} {self.arrived[told.at]}"
        return self.names.get(told.entity, "a repair" if told.attributes is None else "a batch")

    def _deed(self, told: Happening) -> str:
        word, at = told.word, told.at
        if word == "arrives" and (parts := shown_parts(told.attributes)):
            return f"({', '.join(f'{name}={said(x)}' for name, x in parts.items())}) arrives"
        if word == "leaves":
            return f"leaves as {at}" if at else "is merged"
        if word == "queues" and at in self.transfers:
            return f"waits to {self.transfers[at].replace('s ', ' ', 1)}"
        if word in _OF_ANY:
            return _OF_ANY[word].format(at)
        if not told.aside:
            return f"{_OF_POOLS[word]} {at}"
        if word == "ends":
            return f"ends {at}"
        place = f" ({PurePath(self.places[at]).name})" if at in self.places else ""
        return self.transfers.get(at, f"starts {at}{place}")


def retold(chart: Chart, trace: Trace) -> Trace:
    """The run is made again with ids, since entities have none. If it differs, nothing is told."""
    if trace.script.lead_in or trace.events > _LONGEST:
        return trace
    # The modeller's claims are only watched, so that the last step can end.
    model = lower(evolve(chart, claims={"sometimes": chart.claims["invariants"]}), narrated=True)
    chance = Recorder(Faithful(trace.script.decisions))
    firing, narrator = _Listening(model.plan, blank(model), chance), _Narrator(chart)
    steps, is_broken = {step.number: step for step in trace.steps}, False
    sources: dict[int, set[str]] = {0: set()}
    firing.begin()
    for number in range(1, trace.events + 1):
        firing.heard = []
        try:
            firing.step(clock.BEYOND)
        except VeridesError:
            is_broken = True
        told = tuple(narrator.sentences(firing.heard))
        if step := steps.get(number):
            sources[number] = narrator.sources(firing.heard)
            if not firing.rule or (firing.rule.name, firing.time) != (step.event, step.time):
                return trace
            steps[number] = _told(step, told)
        if is_broken and number < trace.events:
            return trace
    concerned = sources[trace.events] | {s for s in narrator.arrived if f"\n  {s} " in trace.detail}
    for number, step in steps.items():
        if concerned and sources.get(number) and concerned.isdisjoint(sources[number]):
            steps[number] = step._replace(aside=True)
    chance.chance = Lenient(())
    is_fleeting = not is_broken and _holds_once_settled(firing, trace.name)
    detail = "\n".join((trace.detail, *[_ONLY_BETWEEN_STEPS] * is_fleeting))
    return evolve(trace, steps=tuple(steps.values()), detail=detail)


def _told(step: Step, told: tuple[str, ...]) -> Step:
    if not told:
        return step
    counts = (change for change in step.changes if not isinstance(change.after, Queue))
    return step._replace(told=told, changes=tuple(counts))


def _holds_once_settled(firing: Firing, name: str) -> bool:
    for claim in firing.plan.claims["sometimes"]:
        if claim.name == name:
            try:
                has_settled = any(firing.step(firing.ticks) is None for _ in range(_TO_SETTLE))
                return has_settled and holds(claim, firing)
            except Exception:  # Whatever else is wrong is found once this is mended.
                return False
    return False
