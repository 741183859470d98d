"""Choosing the warm-up, the length and the number of replications that were not given.

Every choice depends on the seed alone: work is counted in events, never in seconds.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

from attrs import evolve

from verides.display.words import listed
from verides.experiments.choice import Choice, Verdict
from verides.experiments.design import DEFAULT_EVENTS, DEFAULT_PRECISION, Experiment
from verides.experiments.engines import Engine
from verides.experiments.fixed import carry_out, summed_up
from verides.experiments.pilot import Pilot, run_pilot
from verides.experiments.precision import FIRST_REPS, Gap, gap, next_look, stricter
from verides.experiments.replication import EndedEarly, Replication, Replicator
from verides.experiments.results import Result
from verides.experiments.workers import Jobs
from verides.kernel import clock
from verides.kernel.advance import Stop
from verides.kernel.violation import Violation

BUDGETS = {"native": 100_000_000, "reference": 400_000}
"""In events, by engine."""
_MOST_REPS, _EVENTS_PER_FURTHER_REP = 20_000, 5000  # A replication costs time however short it is.
_MET = Gap(0.0, (), ())


class Automatic:
    def __init__(
        self,
        engine: Engine,
        asked: Experiment,
        jobs: Jobs,
        progress: Callable[[float], None] | None,
        keep: Callable[[Experiment, Pilot], None] | None = None,
    ) -> None:
        """`keep` is given the pilot, with its snapshot, if that is the result."""
        self.engine, self.plan, self.asked, self.jobs = engine, engine.model.plan, asked, jobs
        self.precision = asked.precision or DEFAULT_PRECISION
        self.budget = asked.budget or BUDGETS[engine.name]
        self.spent = 0
        self.start = self.plan.start_ticks / self.plan.per_unit
        self._progress, self._shown, self._keep = progress, 0.0, keep

    def result(self) -> Result:
        asked = self.asked
        if asked.has_length and (self.plan.untimed or not asked.chooses_warmup):
            return self._given(asked.completed(), "given")
        if self.plan.untimed:
            return self._ending("untimed", DEFAULT_EVENTS)
        try:
            pilot = self._pilot()
        except Violation as violation:
            if not asked.has_length:
                return summed_up(self.engine, asked.completed(), [], violation)
            note = f'No warm-up was chosen, since a longer pilot run broke "{violation.contract}".'
            return _noted(self._given(asked.completed(), "given"), note)
        if asked.has_length:
            return self._after_warmup(pilot)
        if pilot.verdict in ("drifting", "unsettled"):
            return self._without_steady_state(pilot)
        if pilot.verdict == "steady" and (found := self._steady(pilot)):
            return found
        return self._ending("ends", max(2 * pilot.events, self.budget // (2 * FIRST_REPS)))

    def _pilot(self) -> Pilot:
        def progress(events: float) -> None:
            self._show(events / self.budget)

        pilot = run_pilot(self.engine, self.asked, self.budget, progress, self._keep is not None)
        self.spent = pilot.events
        if pilot.outgrown and self.asked.budget is None:
            self.budget = pilot.events + BUDGETS["reference"]
        return pilot

    # The kinds of model.

    def _given(self, design: Experiment, verdict: Verdict) -> Result:
        if not self.asked.seeks_precision:
            result = self._run(design)
            return evolve(result, choice=self._choice(verdict))
        return self._judged(*self._replicate(design, least=self.asked.reps or 0), verdict)

    def _after_warmup(self, pilot: Pilot) -> Result:
        """A given length, of which the warm-up may take half."""
        design = self.asked.completed()
        if pilot.verdict == "ends":
            note = "The model ends by itself, so it has no steady state and gets no warm-up."
            return _noted(self._given(design, "ends"), note)
        if pilot.verdict != "steady":
            result = self._run(design)
            return self._withheld(result, pilot)
        spans = [math.inf if design.until is None else design.until - self.start]
        spans += [] if design.events is None else [design.events / self._rate(pilot)]
        warmup = self._round(min(pilot.short_warmup, max(0.0, min(spans)) / 2), math.floor)
        design = evolve(design, warmup=warmup)
        if 4 * warmup >= pilot.short_warmup:
            note = f"A pilot run of {pilot.events:,} events chose the warm-up of {warmup:g}."
            return _noted(evolve(self._given(design, "steady"), series=pilot.series), note)
        result = self._run(design)
        note = (
            f"It takes about {self._round(pilot.short_warmup, round):g} to forget the start, "
            "which is too long for this run. Its figures are not those of the steady state, and "
            "have no intervals."
        )
        names = tuple(result.measures)
        return self._withheld(result, evolve(pilot, verdict="unsettled", unsettled=names), note)

    def _ending(self, verdict: Verdict, cap: int) -> Result:
        """Whole runs, each cut off at `cap` events."""
        design = evolve(self.asked, events=cap).completed()
        if self.asked.reps:
            result = evolve(self._run(design), choice=self._choice(verdict))
        else:
            result = self._judged(*self._replicate(design), verdict)
        if cut := result.stops.get(Stop.EVENTS):
            why = "Its clock stands still" if verdict == "untimed" else "It does not always end"
            note = f"No length was given. {why}, so {cut:,} of {len(result.replications):,} "
            return _noted(result, f"{note}replications were stopped after {cap:,} events.")
        return result

    def _without_steady_state(self, pilot: Pilot) -> Result:
        """The pilot is the result, since more of it would mean no more."""
        design = evolve(self.asked, events=pilot.events, warmup=0.0, reps=1).completed()
        only = Replicator(self.engine, design).concluded(0, pilot.ends, pilot.outgrown)
        if self._keep:
            self._keep(design, pilot)
        return self._withheld(summed_up(self.engine, design, [only], None), pilot)

    def _steady(self, pilot: Pilot) -> Result | None:
        """None if some replication ends, although the pilot did not."""
        assert pilot.series
        asked, rate, is_random = self.asked, self._rate(pilot), pilot.ends[-1].random
        warmup = self._round(pilot.warmup, math.ceil) if asked.chooses_warmup else asked.warmup
        length = pilot.events / rate / (2 if is_random else 1)
        if is_random and any(pilot.is_sparse(scope.name(n)) for scope, n, _ in self.plan.derived):
            # It cannot be pooled as observations are, and short replications would bias it.
            length = max(length, (self.budget - self.spent) / rate / (3 * FIRST_REPS))
        stagger = 0.0
        if is_random and asked.reps != 1:
            each = (self.budget - self.spent) / rate / (asked.reps or FIRST_REPS)
            cycle = min(length, (each - warmup) / 1.5) if pilot.is_sporadic else 0.0
            stagger = self._round(max(cycle, pilot.warmup), math.ceil)

        def affordable(reps: int) -> float:
            by_clock = 0.99 * clock.BEYOND / self.plan.per_unit - self.start - stagger
            return min((self.budget - self.spent) / rate / reps - stagger / 2, by_clock) - warmup

        def design(length: float) -> Experiment:
            until = self.start + warmup + self._round(length, math.floor)
            return evolve(asked, until=until, warmup=warmup, stagger=stagger).completed()

        reps = asked.reps or FIRST_REPS
        length = max(min(length, affordable(reps if is_random else 1)), pilot.warmup)
        exempt = pilot.series.extremes
        try:
            if asked.reps is None or not is_random:
                result, found = self._replicate(design(length), exempt)
            else:
                result, found = self._lengthen(design, length, lambda: affordable(reps), exempt)
        except EndedEarly:
            return None
        if not result.violation and result.stop != Stop.TIME:
            return None
        measured = (result.experiment.until or 0.0) - warmup - self.start
        note = (
            f"No length was given. A pilot run of {pilot.events:,} events settled. Figures are for "
            f"the steady state, and any total is for a time of {measured:.6g}."
        )
        result = _noted(evolve(result, series=pilot.series), note)
        return self._judged(result, found, "steady")

    # Reaching the precision.

    def _replicate(
        self, design: Experiment, exempt: Collection[str] = (), least: int = 0
    ) -> tuple[Result, Gap]:
        """Add replications in stages, and stop only where the stage before had planned to."""
        design = self._strict(design)
        result = self._run(evolve(design, reps=2), expected=FIRST_REPS)
        if result.violation:
            return result, _MET
        if not result.replications[0].random:  # The rest would be copies.
            only = result.replications[:1]
            return summed_up(self.engine, evolve(design, reps=1), only, None), _MET
        wanted, stage = FIRST_REPS, 0
        while True:
            done = result.replications
            each = max(1.0, result.events / len(done))
            room = min(self._most_reps, len(done) + int((self.budget - self.spent) / each))
            reps = max(min(wanted, room), least)
            if reps > len(done):
                result = self._run(evolve(design, reps=reps), done)
            found, stage = self._gap(result, exempt), stage + 1
            if result.violation or reps < wanted or (stage > 1 and found.factor <= 1):
                return result, found
            wanted = next_look(reps, found.factor)

    def _lengthen(
        self,
        design: Callable[[float], Experiment],
        length: float,
        affordable: Callable[[], float],
        exempt: Collection[str],
    ) -> tuple[Result, Gap]:
        """Where the number of replications is given, make them all again, but longer."""
        while True:
            result = self._run(self._strict(design(length)))
            if len(result.replications) == 1:  # What never varied has no interval to narrow.
                still = result.series.values.items() if result.series else ()
                exempt = {*exempt, *(name for name, values in still if len(set(values)) == 1)}
            found = self._gap(result, exempt)
            longer = min(length * min(max(2, 2.5 * found.factor), 32), affordable())
            if result.stop != Stop.TIME or found.factor <= 1 or longer < 1.5 * length:
                return result, found
            length = longer

    def _strict(self, design: Experiment) -> Experiment:
        return evolve(design, confidence=stricter(self.asked.confidence))

    def _gap(self, result: Result, exempt: Collection[str]) -> Gap:
        used = max(self.spent, len(result.replications) * self.budget / self._most_reps)
        return gap(result.measures, exempt, self.precision, used / self.budget)

    @property
    def _most_reps(self) -> int:
        return max(_MOST_REPS, self.budget // _EVENTS_PER_FURTHER_REP)

    def _run(
        self, design: Experiment, done: Sequence[Replication] = (), expected: int = 0
    ) -> Result:
        before = self._shown
        part = (1 - before) * (0.05 if expected else 0.5)
        told = (lambda share: self._show(before + part * share)) if self._progress else None
        result = carry_out(self.engine, design, done, self.jobs, told)
        self.spent += result.events - sum(each.events for each in done)
        return result

    # Saying so.

    def _choice(self, verdict: Verdict, **findings: Any) -> Choice:
        return Choice(verdict=verdict, budget=self.budget, spent=self.spent, **findings)

    def _judged(self, result: Result, found: Gap, verdict: Verdict) -> Result:
        result = evolve(
            result, experiment=result.experiment.changed(confidence=self.asked.confidence)
        )
        if result.violation:
            return result
        findings = {
            "reached": not (found.short or found.near_zero),
            "short": found.short,
            "near_zero": found.near_zero,
        }
        result = evolve(result, choice=self._choice(verdict, precision=self.precision, **findings))
        if not (result.replications[0].random and result.measures):
            return result
        goal = f"The precision of {self.precision * 100:g}%"
        cost = f"{self.spent:,} events of a budget of {self.budget:,}"
        if len(result.replications) >= self._most_reps:
            cost = f"{len(result.replications):,} replications, the most that the budget allows"
        note = f"{goal} was reached{' for the rest' * bool(found.near_zero)} with {cost}."
        if found.short:
            more = f" It needs about {found.factor:.2g} times the work." * (found.factor < math.inf)
            note = f"{goal} was not reached for {listed(found.short)} with {cost}.{more}"
        if found.near_zero:
            note = (
                f"The budget cannot make {listed(found.near_zero)} precise, being near to zero or "
                f"ruled by rare runs. {note}"
            )
        return _noted(result, note)

    def _withheld(self, result: Result, pilot: Pilot, note: str = "") -> Result:
        """Without the figures that would pass for those of a steady state."""
        if result.violation:
            return result
        measures = dict(result.measures)
        for name in measures.keys() & {*pilot.drifting, *pilot.unsettled}:
            bare = measures[name].without_intervals()
            if name in pilot.drifting and not self.asked.has_length:
                bare = evolve(bare, mean=None, variance=None, quantiles={}, distribution=None)
            measures[name] = evolve(bare, drifting=name in pilot.drifting)
        if pilot.drifting:
            note = (
                f"The model has no steady state: {listed(pilot.drifting)} kept growing over "
                f"{pilot.events:,} events. Any figure holds only for a run of this length."
            )
        elif pilot.awaited:
            note = (
                f"No steady state was found: {pilot.awaited[0]} is not due until time "
                f"{pilot.awaited[1]:.3g} or later, too far off for the budget to show what it "
                "does. The figures hold only for this run. Give a length or a larger budget or, "
                "if it is never meant to fire, a delay of math.inf."
            )
        note = note or (
            f"No steady state was found in {pilot.events:,} events: "
            f"{listed(pilot.unsettled or ['the clock'])} did not settle. The figures hold only "
            "for this run. A larger budget may find one."
        )
        choice = self._choice(pilot.verdict, unsettled=pilot.unsettled)
        changes = {"choice": choice, "series": pilot.series, "drifting": pilot.drifting}
        return _noted(evolve(result, measures=measures, **changes), note)  # type: ignore[arg-type]

    def _show(self, share: float) -> None:
        self._shown = max(self._shown, min(share, 1.0))
        if self._progress:
            self._progress(self._shown)

    def _rate(self, pilot: Pilot) -> float:
        """Events in a unit of time, once the start is past."""
        middle, last = pilot.ends[len(pilot.ends) // 2], pilot.ends[-1]
        return (
            (last.events - middle.events) * self.plan.per_unit / max(1, last.ticks - middle.ticks)
        )

    def _round(self, time: float, towards: Callable[[float], int]) -> float:
        """To two digits."""
        if time <= 0:
            return 0.0
        power = math.floor(math.log10(time)) - 1
        return max(float(f"{towards(time / 10.0**power)}e{power}"), 1 / self.plan.per_unit)


def _noted(result: Result, note: str) -> Result:
    return result if result.violation else evolve(result, notes=(*result.notes, note))
