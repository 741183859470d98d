"""One run on the reference kernel, with its decisions recorded and the claims watched.

Every search, every attempt at shrinking and every replay is a `Play`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple

from attrs import evolve

from verides.checking.deciders import Faithful, Recorder
from verides.checking.evidence import Decision, Script
from verides.checking.trace import Step, Trace
from verides.kernel import stopwatch
from verides.kernel.advance import is_met
from verides.kernel.claims import falsity, holds
from verides.kernel.draft import Decider
from verides.kernel.effects import Effect
from verides.kernel.errors import LimitError
from verides.kernel.fields import changes, said_state
from verides.kernel.firing import START
from verides.kernel.model import Model, replanned
from verides.kernel.places import Place, place_of
from verides.kernel.plan import ENFORCED_KINDS, Claim
from verides.kernel.records import part_at
from verides.kernel.snapshot import Snapshot
from verides.kernel.step import start, step, transition, upcoming
from verides.kernel.violation import Drawn, Violation
from verides.kernel.watchdog import hurried, watched

FIRST_KEPT, LAST_KEPT = 100, 1000
_holds = watched(lambda claim, _: f"`{claim.name}`")(holds)


class Moment(NamedTuple):
    """A step, with nothing worked out yet, since few steps are ever shown."""

    number: int
    time: float
    event: str
    arguments: tuple[Any, ...]
    draws: tuple[Drawn, ...]
    effects: tuple[Effect, ...]
    before: Any
    after: Any
    snapshot: Snapshot[Any] | None
    """None if the step broke a contract."""
    decided: int
    """How many decisions the run has taken by its end."""


class Hit(NamedTuple):
    """Where a run broke a property, or made a `sometimes` claim true."""

    moment: Moment
    detail: str
    place: Place | None


class Play:
    def __init__(
        self,
        model: Model[Any],
        chance: Decider,
        wanted: Collection[str] = (),
        origin: Snapshot[Any] | None = None,
    ) -> None:
        """`wanted` names the claims to look out for. `origin` is a seeded run to go on from."""
        self.model, self.origin = model, origin
        self.recorder = Recorder(chance)
        self.snapshot = origin and self.recorder.follow(origin)
        self.hits: dict[str, Hit] = {}
        self.fired: set[str] = set()
        self.over = False
        """Whether the run can go no further."""
        self.violation: Violation | None = None
        self.hindrance: LimitError | None = None
        """What ended the run, if that was neither a violation nor the model's own end."""
        self.failed_claims: dict[str, str] = {}
        self._first: list[Moment] = []
        self._last: deque[Moment] = deque(maxlen=LAST_KEPT)
        self._sometimes = [c for c in model.plan.claims["sometimes"] if c.name in wanted]
        self._recoverable = [c for c in model.plan.claims["recoverable"] if c.name in wanted]

    @property
    def events(self) -> int:
        kept = self._last or self._first
        return kept[-1].number if kept else self.origin.events if self.origin else 0

    @property
    def moments(self) -> list[Moment]:
        return [*self._first, *self._last]

    def run(
        self, events: int, deadline: float = inf, done: Callable[[Play], object] | None = None
    ) -> Play:
        """Go on until `events` have fired in all, or `done(self)`, which is asked before each."""
        try:
            with hurried(deadline):
                if self.snapshot is None and not self.over:
                    self._begin()
                while not self.over and self.events < events and stopwatch.now() < deadline:
                    if done and done(self):
                        break
                    self._step()
                if not self.over and self._recoverable and self._is_at_end():
                    self._end()
        except Violation as violation:
            self._broken(violation)
        except LimitError as error:
            self.over, self.hindrance = True, error.with_traceback(None)
        return self

    def script(self, upto: Moment | None = None) -> Script:
        decisions = tuple(self.recorder.decisions[: upto.decided if upto else None])
        seed, lead_in = (self.origin.seed, self.origin.events) if self.origin else (0, 0)
        return Script(decisions, upto.number if upto else self.events, seed, lead_in)

    def trace(self, name: str, hit: Hit) -> Trace:
        rules = {rule.name: rule for rule in self.model.plan.rules}

        def step(m: Moment) -> Step:
            rule = rules.get(m.event)
            called = rule.called(m.arguments) if rule else (m.event, m.arguments)
            place = place_of(rule.function) if rule else None
            return Step(*m[:2], *called, m.draws, tuple(changes(m.before, m.after)), place)

        moments = [m for m in self.moments if m.number < hit.moment.number] + [hit.moment]
        steps = tuple(map(step, moments))
        trace = Trace(name, hit.detail, hit.place, steps, self.script(hit.moment), tuple(moments))
        origin = getattr(self.model.origin, "net", self.model.origin)
        retold = getattr(origin, "retold", None)  # In the notation's words, if it has any.
        return retold(trace) if retold and self.model.is_as_made else trace

    def _begin(self) -> None:
        first = start(self.model, chance=self.recorder)
        self._arrive(first, START, (), tuple(self.recorder.drawn), (), first.state)

    def _step(self) -> None:
        assert self.snapshot
        made = transition(self.model, self.snapshot, self.recorder)
        if made is None:
            return self._end()
        self.fired.add(made.rule.name)
        before = made.before.state
        self._arrive(made.after, made.rule.name, made.args, made.draws, made.effects, before)

    def _arrive(
        self,
        snapshot: Snapshot[Any],
        event: str,
        arguments: tuple[Any, ...],
        draws: tuple[Drawn, ...],
        effects: tuple[Effect, ...],
        before: Any,
    ) -> None:
        self.snapshot = snapshot = self.recorder.follow(snapshot)
        moment = Moment(
            *(snapshot.events, snapshot.time, event, arguments, draws, effects),
            *(before, snapshot.state, snapshot, len(self.recorder.decisions)),
        )
        self._keep(moment)
        self._watch(moment, snapshot)

    def _watch(self, moment: Moment, snapshot: Snapshot[Any]) -> None:
        for claim in self._sometimes:
            if claim.name not in self.hits and self._truth(claim, snapshot):
                truth = "false" if claim.is_denial else "true"
                detail = f"it is {truth} at time {moment.time:.12g}, after step {moment.number:,}"
                self.hits[claim.name] = Hit(moment, detail, place_of(claim.function))

    def _keep(self, moment: Moment) -> None:
        (self._first if len(self._first) < FIRST_KEPT else self._last).append(moment)

    def _truth(self, claim: Claim, snapshot: Snapshot[Any]) -> bool | None:
        try:
            return _holds(claim, snapshot)
        except Exception as error:
            self.failed_claims[claim.name] = f"{type(error).__name__}: {error}"
            return None

    def _is_at_end(self) -> bool:
        return self.snapshot is not None and upcoming(self.model, self.snapshot) is None

    def _end(self) -> None:
        assert self.snapshot
        self.over = True
        if self.snapshot.stopped is None and self._first:
            for claim in self._recoverable:
                if self._truth(claim, self.snapshot) is False:
                    state = said_state(part_at(self.snapshot.state, claim.scope.path))
                    detail = f"nothing can ever fire again, and it is false of {state}"
                    self.hits[claim.name] = Hit(self.moments[-1], detail, place_of(claim.function))

    def _broken(self, violation: Violation) -> None:
        self.over, self.violation = True, violation
        good, decisions = violation.last_good, self.recorder.decisions
        earlier = self.moments[-1].decided if self._first else 0
        event = violation.event or START
        moment = Moment(
            *(good.events + 1 if good else 0, violation.time, event, violation.arguments),
            *(violation.draws, (), good.state if good else violation.state, violation.state),
            *(None, len(decisions)),
        )
        others, reached = _without_claims(self.model, violation, decisions[earlier:])
        self._keep(moment)
        self.fired.add(event)
        for broken in (violation, *others):
            self.hits.setdefault(broken.contract, Hit(moment, broken.detail, broken.place))
        if reached:
            self._watch(moment, reached)


def _without_claims(
    model: Model[Any], first: Violation, decisions: list[Decision]
) -> tuple[list[Violation], Snapshot[Any] | None]:
    """The other claims that the same step makes false, and where it leads if they are let be."""
    plan, good = model.plan, first.last_good
    enforced = {claim.name for kind in ENFORCED_KINDS for claim in plan.claims[kind]}
    if first.contract not in enforced:
        return list(_false_invariants(model, first)), None
    broken = [first]
    while True:
        enforced.remove(broken[-1].contract)
        kept = {k: tuple(c for c in plan.claims[k] if c.name in enforced) for k in ENFORCED_KINDS}
        relaxed = replanned(model, claims=kept)
        chance = Recorder(Faithful(decisions))
        try:
            if good:
                return broken[1:], step(relaxed, chance.follow(good), chance)
            return broken[1:], start(relaxed, chance=chance)
        except LimitError:
            return broken[1:], None
        except Violation as violation:
            if violation.contract not in enforced:
                return broken[1:], None
            broken.append(violation)


def _false_invariants(model: Model[Any], first: Violation) -> Iterator[Violation]:
    """The step broke off before its calendar was complete, so only the state can be judged."""
    for claim in model.plan.claims["invariants"]:
        with suppress(Exception):
            state = part_at(first.state, claim.scope.path)
            if not claim.asks_pending and not is_met(claim.function, state):
                detail, place = falsity(claim, state), place_of(claim.function)
                yield evolve(first, contract=claim.name, detail=detail, place=place)
