"""Running an experiment again with one thing changed, on the same random numbers."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from attrs import evolve, frozen

from verides.checking.deciders import streams_after
from verides.display.words import listed
from verides.experiments import Engine, Experiment, Replication, Result, simulate
from verides.experiments.fixed import summed_up
from verides.experiments.replication import Replicator
from verides.kernel import clock
from verides.kernel.advance import Limits, Reading, Run, concluded, transitions
from verides.kernel.distributions import Distribution
from verides.kernel.draft import Option
from verides.kernel.errors import VeridesError, message_of
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot, warmed_up
from verides.kernel.step import blank, is_settled, start, transition
from verides.kernel.violation import Violation
from verides.notations import Spec
from verides.studies.grids import Case
from verides.studies.points import Runner
from verides.studies.recipes import Recipe
from verides.validation.diagnostics.factors import Factor, Nudge, by_share

_PROBE = 50
_UNSTABLE = "its load is at least its capacity"


class Outcome(NamedTuple):
    status: str
    detail: str | None = None
    result: Result | None = None
    compilations: int = 0


def _outcome(result: Result, base: Result) -> Outcome:
    if violation := result.violation:
        return Outcome("violated", f'"{violation.contract}" breaks at time {violation.time:.6g}')
    if base.experiment.warmup and result.drifting and not base.drifting:
        return Outcome("unstable", f"{listed(result.drifting)} kept growing")
    return Outcome("ok", None, result)


@frozen
class _Fixed(Recipe):
    """Every point gets one design, with the stop condition of its own model."""

    named: str | None = None

    def design(self, spec: Spec) -> Experiment:
        assert isinstance(self.experiment, Experiment)
        own = spec.experiments.get(self.named or "")
        if self.experiment.condition and own and own.condition:
            return evolve(self.experiment, condition=own.condition)
        return self.experiment


class Rebuilding:
    """Changes a parameter, by reading the spec again."""

    def __init__(self, spec: Spec, name: str, factors: Sequence[Factor], base: Result) -> None:
        source = Recipe.of(spec, None)
        self.recipe, self.base = (
            _Fixed(source.source, source.fixed, base.experiment, {}, name),
            base,
        )
        self.model = spec.model
        self.places = [(each.name, nudge.side) for each in factors for nudge in each.nudges]
        cases = [Case(None, {f.name: nudge.value}) for f in factors for nudge in f.nudges]
        # Every case names every factor, so that one compilation serves them all.
        own = {factor.name: self._own(spec, factor.name) for factor in factors}
        cases = [Case(None, own | dict(case.values)) for case in cases]
        self.runner = Runner(self.recipe, cases, "auto" if base.engine == "native" else "reference")
        self.runner.is_short = True

    @staticmethod
    def _own(spec: Spec, name: str) -> Any:
        known: Mapping[str, Any] = spec.parameters
        return known[name] if name in known else spec.model.origin.parameters[name]

    def __call__(self, factor: Factor, nudge: Nudge) -> Outcome:
        values = self.runner.cases[self.places.index((factor.name, nudge.side))].values
        try:
            spec, design, engine = self.runner.prepared(values)
            is_overloaded = getattr(spec.model.origin, "is_stable", None) is False
            if design.warmup and is_overloaded and getattr(self.model.origin, "is_stable", None):
                found = Outcome("unstable", _UNSTABLE)
            else:
                found = _outcome(simulate(spec.model, design, engine=engine, jobs=1), self.base)
        except Exception as error:  # A spec's own code may refuse a value in any way.
            found = Outcome("refused", message_of(error).partition("\n")[0].rstrip("."))
        return found._replace(compilations=self.runner.compilations())


def can_rebuild(spec: Spec) -> bool:
    """Whether reading it again gives this model, and not one that it was then changed into."""

    def opening(model: Model[Any]) -> list[Any]:
        seen = []
        with suppress(VeridesError):  # It may go further than any experiment does.
            for made in transitions(model, start(model), Limits(None, _PROBE, None)):
                seen.append((made.rule.name, made.after.ticks, made.after.statistics.levels))
        return seen

    try:
        again = Recipe.of(spec, None).spec({})
        is_same = again.model is spec.model or opening(again.model) == opening(spec.model)
        return is_same and again.parameters.keys() == spec.parameters.keys()
    except Exception:
        return False


class _Scaling:
    """The kernel's own streams, with the draws of one of them multiplied."""

    def __init__(self, first: Snapshot[Any], model: Model[Any], stream: str, factor: float) -> None:
        self._streams, self._stream, self._factor = streams_after(model, first), stream, factor
        self.seen: dict[str, bool] = {}
        """By stream, whether all its laws are of sizes that can be scaled."""

    def draw(self, stream: str, distribution: Distribution[Any]) -> Any:
        value = self._streams.draw(stream, distribution)
        is_size = distribution.numeric and distribution.continuous and distribution.low >= 0
        is_chance = is_size and (distribution.low, distribution.high) == (0, 1)
        self.seen[stream] = self.seen.get(stream, True) and is_size and not is_chance
        return value * self._factor if stream == self._stream and is_size else value

    def choose(self, options: Sequence[Option]) -> Option:
        return self._streams.choose(options)


def streams_of(model: Model[Any], seed: int, events: int) -> list[Factor]:
    """The continuous inputs that the first events draw from."""
    chance = _Scaling(blank(model, seed), model, "", 1.0)
    with suppress(VeridesError):  # It may go further than the experiment does.
        first = start(model, seed, 0, chance)
        deque(_steps(model, first, Limits(None, events, None), chance), maxlen=0)
    nudges = tuple(Nudge(side, change, by, by) for side, change, by in by_share(1.0))
    return [Factor(name, 1.0, nudges) for name, is_size in chance.seen.items() if is_size]


def _steps(
    model: Model[Any], now: Snapshot[Any], limits: Limits, chance: _Scaling
) -> Iterator[Snapshot[Any]]:
    until = clock.BEYOND if limits.until is None else limits.until
    while not limits.reached(now) and (made := transition(model, now, chance, until)):
        now = made.after
        yield now


class Rescaling:
    """Multiplies one stream's draws, which takes the reference kernel but suits any model."""

    def __init__(self, model: Model[Any], base: Result) -> None:
        self.model, self.base = model, base
        self.replicator = Replicator(Engine(model), base.experiment)

    def __call__(self, factor: Factor, nudge: Nudge) -> Outcome:
        design, done, violation = self.base.experiment, [], None
        try:
            for number in range(len(self.base.replications)):
                done.append(self._replication(number, factor.name, nudge.value))
        except Violation as broken:
            violation = broken
        except VeridesError as error:
            return Outcome("refused", str(error).rstrip("."))
        return _outcome(summed_up(self.replicator.engine, design, done, violation), self.base)

    def _replication(self, number: int, stream: str, factor: float) -> Replication:
        model, seed, limits = self.model, self.base.experiment.seed, self.replicator.limits
        chance = _Scaling(blank(model, seed, number), model, stream, factor)

        def run(now: Snapshot[Any], limits: Limits) -> Run[Any]:
            last = deque(_steps(model, now, limits, chance), maxlen=1)
            return concluded(model, last[0] if last else now, limits)

        now = start(model, seed, number, chance)
        if (warm := self.replicator.warm) is not None:
            now = warmed_up(run(now, evolve(limits, until=warm)).snapshot)
        ended = run(now, limits)
        end, settled = ended.snapshot, is_settled(model, ended.snapshot)
        figures = end.ticks, end.events, end.statistics, settled, end.stopped
        return self.replicator.concluded(number, [Reading(ended.stop, *figures, True)], None)
