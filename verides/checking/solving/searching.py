"""The search: run, pick something that no run has done, and solve for a run that does it."""

from __future__ import annotations

import heapq
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from random import Random
from typing import NamedTuple

from verides.checking.chances import Faithful
from verides.checking.inquiry import Inquiry
from verides.checking.proof.solver import OutOfTime, mind
from verides.checking.runs import Play
from verides.checking.solving.climbing import Climb
from verides.checking.solving.code import Codes
from verides.checking.solving.goals import Coverage, Goal
from verides.checking.solving.habits import Habits
from verides.checking.solving.inputs import Habit, Supply, Values, plain
from verides.checking.solving.machine import DEAD_ENDS, Machine
from verides.checking.solving.probing import Opening, Probe
from verides.checking.solving.realising import Realiser
from verides.checking.solving.solutions import Oracle, Question
from verides.compiler import Purpose, compile_model

_RUN_ON = 24
"""How many events a run has beyond the point that was solved for."""
_LONGEST = 640
_IDLE_RUNS = 24
_WINDOWS = (8, 128)
_NEWTON_STEPS = 8
_PATIENCE = 150
_TRIES = 8


class _Lead(NamedTuple):
    goal: Goal
    opening: Opening
    machine: Machine
    refinements: int


class _Best(NamedTuple):
    distance: float
    habits: Habits
    gains: int
    """How often the distance has fallen."""


class Search:
    """It keeps what it has covered from one round to the next."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry, self.model = inquiry, inquiry.model
        self.codes = Codes(compile_model(self.model, Purpose.ANALYSE))
        sometimes = {claim.name for claim in self.model.plan.claims["sometimes"]}
        self.coverage = Coverage(self._is_open, sometimes)
        self._random = Random(inquiry.seed)
        self._leads: list[tuple[float, int, _Lead]] = []
        self._serials, self._seeds = count(), count()
        self._tries: Counter[Goal] = Counter()
        self._nearest: dict[Goal, float] = {}
        self._bests: dict[Goal, _Best] = {}
        self._progress = 0
        self._climbs: dict[Goal, Climb | None] = {}

    def _is_open(self, name: str) -> bool:
        return name in self.inquiry.open or name not in self.inquiry.cases

    def round(self, depth: int, seconds: float) -> None:
        """Solving and climbing take turns, so that neither can starve the other."""
        self.depth, inquiry = depth, self.inquiry
        self.deadline = min(time.monotonic() + seconds, inquiry.deadline)
        # What has been begun may be finished.
        self.oracle = Oracle(min(self.deadline + 4 * seconds, inquiry.deadline))
        spent = dict.fromkeys((self._solving(), self._climbing()), 0.0)
        with suppress(OutOfTime):
            while spent and inquiry.worth_searching and (began := time.monotonic()) < self.deadline:
                work = min(spent, key=spent.__getitem__)
                if next(work, True):
                    del spent[work]
                else:
                    spent[work] += time.monotonic() - began
                inquiry.report()

    def _solving(self) -> Iterator[None]:
        """Fresh habits take turns with changes to those that came nearest to a goal."""
        idle = 0
        while idle < _IDLE_RUNS << min(self.depth, 6):
            number, progress = next(self._seeds), self._progress
            bests = [best for goal, best in self._bests.items() if self.coverage.is_wanted(goal)]
            if bests and number % 3:
                weights = [1 + best.gains for best in bests]
                parent = self._random.choices(bests, weights)[0].habits
                habits = parent.varied(_LONGEST << min(self.depth, 3))
            else:
                habits = Habits(self._random.random(), None if number else _RUN_ON)
            self._rate(habits, self._probe({}, habits if number else plain, habits.events))
            idle = 0 if self._progress > progress else idle + 1
            yield None
            while self._leads:
                lead = heapq.heappop(self._leads)[-1]
                if self.coverage.is_wanted(lead.goal):
                    self._pursue(lead)
                    yield None

    def _rate(self, habits: Habits, probe: Probe) -> None:
        for goal, distance in probe.distances.items():
            best = self._bests.get(goal)
            if best is None or distance < best.distance:
                self._bests[goal] = _Best(distance, habits, best.gains + 1 if best else 0)
                self._progress += 1

    def _probe(self, values: Values, habit: Habit, events: int) -> Probe:
        machine = Machine(self.model, self.codes, Supply(values, habit))
        probe = Probe(machine, self.coverage).run(events, self.oracle.deadline)
        inquiry = self.inquiry
        inquiry.count(machine.step)
        if any(map(self._is_open, probe.shown)):
            play = Play(self.model, Faithful(machine.decisions), inquiry.open)
            inquiry.admit(play.run(machine.step, inquiry.deadline))
            inquiry.fired |= play.fired
        for goal in probe.beyond:
            self._climbs.setdefault(goal, None)
        for goal, nearest in probe.nearest.items():
            openings = probe.first[goal] if self._tries[goal] < _TRIES * (self.depth + 1) else []
            if nearest.distance < self._nearest.get(goal, float("inf")):
                self._nearest[goal] = nearest.distance
                openings = [*openings, nearest]
            for opening in dict.fromkeys(openings):
                self._queue(_Lead(goal, opening, machine, 0))
        return probe

    def _queue(self, lead: _Lead) -> None:
        self._tries[lead.goal] += 1
        cost = self._tries[lead.goal] * (lead.opening.step + 20) * (1 if lead.goal.contract else 3)
        heapq.heappush(self._leads, (0 if lead.refinements else cost, next(self._serials), lead))

    def _pursue(self, lead: _Lead) -> None:
        goal, opening, machine, refinements = lead
        facts = machine.facts[: opening.facts]
        question = Question(machine, opening.step, facts, opening.condition, goal.answer)
        latest = opening.condition.stamp + 1
        # Changing only the latest inputs is quick, and often enough.
        firsts = [latest - size for size in _WINDOWS if latest > 3 * size]
        for first in (*firsts, 0):
            if answer := self.oracle.ask(question._replace(first=first)):
                break
        else:
            return
        question, probe = question._replace(first=first), None
        for digits in (1, 3, None):
            if neater := self.oracle.ask(question._replace(digits=digits, apart=True)):
                probe = self._follow(neater.values, lead)
                break
        if self.coverage.is_wanted(goal):
            plainer = self._follow(answer.values, lead)
            probe = probe if probe and goal in probe.nearest else plainer
        if probe and goal in probe.nearest and refinements < _NEWTON_STEPS:
            nearest = probe.nearest[goal]
            if nearest.distance < opening.distance or refinements < 2:
                self._queue(_Lead(goal, nearest, probe.machine, refinements + 1))

    def _follow(self, values: Values, lead: _Lead) -> Probe:
        events = lead.opening.step + _RUN_ON
        return self._probe(values, lead.machine.supply.habit, events)

    def _climbing(self) -> Iterator[None]:
        patience = _PATIENCE << 2 * min(self.depth, 4)
        self._probe({}, plain, _RUN_ON)
        while goals := [goal for goal in self._climbs if self._is_hopeful(goal, patience)]:
            # Whichever came nearer most lately, and a contract before a mere branch.
            goal = min(goals, key=lambda goal: self._idle(goal) * (1 if goal.contract else 2))
            climb = self._climbs[goal] = self._climbs[goal] or self._begin(goal)
            pause = min(self.deadline, time.monotonic() + 0.05)
            if steps := climb.advance(min(climb.idle + 30, patience), pause):
                run = Realiser(self.model, self.codes, steps, self.oracle).run()
                if run:
                    self._probe(run.supply.given, plain, 2 * run.step + _RUN_ON)
            mind(self.oracle.deadline)
            yield None

    def _idle(self, goal: Goal) -> int:
        climb = self._climbs[goal]
        return climb.idle if climb else 0

    def _is_hopeful(self, goal: Goal, patience: int) -> bool:
        climb = self._climbs[goal]
        stuck = climb and (climb.exhausted or climb.idle >= patience)
        return not stuck and self.coverage.is_wanted(goal)

    def _begin(self, goal: Goal) -> Climb:
        machine = Machine(self.model, self.codes, Supply({}))
        with suppress(*DEAD_ENDS):
            machine.begin()
        return Climb(machine, goal)
