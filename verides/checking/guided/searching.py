"""The search: run, pick something that no run has done, and solve for a run that does it."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from random import Random
from typing import NamedTuple

from verides.checking.deciders import Faithful
from verides.checking.guided.climbing import Climb
from verides.checking.guided.code import Codes, Test
from verides.checking.guided.goals import Backlog, Coverage, Goal
from verides.checking.guided.habits import Habits
from verides.checking.guided.inputs import Habit, Supply, Values, plain
from verides.checking.guided.machine import DEAD_ENDS, Machine
from verides.checking.guided.probing import Opening, Probe
from verides.checking.guided.realising import Realiser
from verides.checking.guided.solutions import Oracle, Question
from verides.checking.inquiry import Inquiry
from verides.checking.proof.solver import OutOfTime
from verides.checking.runs import Play
from verides.compiler.ir import FLOAT, Rows
from verides.kernel import stopwatch

_RUN_ON = 24
"""How many events a run has beyond the point that was solved for."""
_LONGEST = 640
_IDLE_RUNS = 24
_LEADS_FOR_EACH_RUN = 8
_SHORT, _BRANCHES = 100, 2
_WINDOWS = (8, 128)
_NEWTON_STEPS = 8
_PATIENCE, _TURN = 150, 30
"""How many states a climb may try in vain, in the first round and in one turn."""
_SECONDS_OF_A_TURN = 0.05
_TRIES = 8
_BACKLOG = 64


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
        self.codes = Codes(inquiry.program)
        sometimes = {claim.name for claim in self.model.plan.claims["sometimes"]}
        self.coverage = Coverage(self._is_open, sometimes)
        self._random = Random(inquiry.seed)
        self._leads: list[tuple[float, int, _Lead]] = []
        self._serials, self._seeds = count(), count()
        self._tries: Counter[Goal] = Counter()
        self._nearest: dict[Goal, float] = {}
        self._records: dict[Goal, float] = {}
        self._bests: dict[Goal, _Best] = {}
        self._progress = 0
        self._climbs: dict[Goal, Climb | None] = {}

    def _is_open(self, name: str) -> bool:
        return name in self.inquiry.open or name not in self.inquiry.cases

    def round(self, depth: int, seconds: float) -> None:
        """Solving and climbing take turns, so that neither can starve the other."""
        self.depth, inquiry = depth, self.inquiry
        self.deadline = min(stopwatch.now() + seconds, inquiry.deadline)
        # What has been begun may be finished.
        self.oracle = Oracle(min(self.deadline + 4 * seconds, inquiry.deadline), seconds / 2)
        for leaf, kind in enumerate(self.codes.program.state.types):
            if isinstance(kind, Rows) and FLOAT in kind.columns:
                self._climbs.setdefault(Goal(Backlog(leaf, _BACKLOG << min(depth, 3)), True))
        solving, ahead = self._solving(), 0.0
        with suppress(OutOfTime):
            while inquiry.worth_searching and (began := stopwatch.now()) < self.deadline:
                if ahead > 0 and self._climb():
                    ahead -= stopwatch.now() - began
                elif next(solving, False):
                    ahead = max(ahead, 0) + stopwatch.now() - began + 1e-9
                elif not self._climb():
                    return
                inquiry.report()

    def _solving(self) -> Iterator[bool]:
        """Fresh habits take turns with changes to those that came nearest to a goal."""
        idle = 0
        while self._leads or idle < _IDLE_RUNS << min(self.depth, 6):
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
            yield True
            turn = _LEADS_FOR_EACH_RUN
            while self._leads and turn > 0:
                lead = heapq.heappop(self._leads)[-1]
                if self.coverage.is_wanted(lead.goal):
                    turn -= 1 + lead.opening.step // _RUN_ON
                    self._pursue(lead)
                    yield True

    def _rate(self, habits: Habits, probe: Probe) -> None:
        for goal, (distance, _) in probe.distances.items():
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
            self._press_on(machine, goal, *probe.distances[goal])
        for goal, nearest in probe.nearest.items():
            openings = probe.openings[goal] if self._tries[goal] < _TRIES * (self.depth + 1) else []
            for opening in openings:
                self._queue(_Lead(goal, opening, machine, 0))
            if nearest.distance < self._nearest.setdefault(goal, nearest.distance):
                self._nearest[goal] = nearest.distance
                self._queue(_Lead(goal, nearest, machine, 0), is_record=True)
        return probe

    def _press_on(self, machine: Machine, goal: Goal, distance: float, step: int) -> None:
        """Where a run has come nearer than any, the next branches are worth turning again."""
        if distance < self._records.setdefault(goal, distance) and step <= _SHORT:
            self._records[goal] = distance
            branches = (
                (at, fact)
                for at, fact in enumerate(machine.facts)
                if fact.step > step and isinstance(fact.site, Test) and not fact.site.contract
            )
            for at, (condition, _, later) in islice(branches, _BRANCHES):
                turned = Goal((goal, distance, at), not condition.value)
                self._queue(_Lead(turned, Opening(condition, later, at, 1.0), machine, 0))

    def _queue(self, lead: _Lead, is_record: bool = False) -> None:
        """Short runs and little-tried goals go first."""
        self._tries[lead.goal] += 1
        tries = 1 if is_record else self._tries[lead.goal]
        cost = tries * (lead.opening.step + 20) * (1 if lead.goal.contract else 3)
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
        for digits in (1, 3, 6, 9, None) if opening.step <= _RUN_ON else (1, 3, None):
            if neater := self.oracle.ask(question._replace(digits=digits, apart=True)):
                probe = self._follow(neater.values, lead)
                break
        if self.coverage.is_wanted(goal):
            plainer = self._follow(answer.values, lead)
            probe = probe if probe and goal in probe.nearest else plainer
        is_refinable = isinstance(goal.site, Test) and refinements < _NEWTON_STEPS
        if is_refinable and probe and goal in probe.nearest:
            nearest = probe.nearest[goal]
            if nearest.distance < opening.distance or refinements < 2:
                self._queue(_Lead(goal, nearest, probe.machine, refinements + 1))

    def _follow(self, values: Values, lead: _Lead) -> Probe:
        events = lead.opening.step + _RUN_ON
        return self._probe(values, lead.machine.supply.habit, events)

    def _climb(self) -> bool:
        """A short turn for the most promising climb, if any is left."""
        patience = _PATIENCE << 2 * min(self.depth, 4)
        goals = [goal for goal in self._climbs if self._is_hopeful(goal, patience)]
        if not goals:
            return False
        # Whichever came nearer most lately, and a contract before a mere branch.
        goal = min(goals, key=lambda goal: (self._idle(goal) + 20) * (1 if goal.contract else 2))
        climb = self._climbs[goal] = self._climbs[goal] or self._begin(goal)
        pause = min(self.deadline, stopwatch.now() + _SECONDS_OF_A_TURN)
        if steps := climb.advance(min(climb.idle + _TURN, patience), pause):
            run = Realiser(self.model, self.codes, steps, self.oracle).run()
            if isinstance(goal.site, Backlog):
                self.coverage.met.add(goal)
            if run:  # What has built up gets time to drain.
                events = run.step + min(2 * run.step, _LONGEST) + _RUN_ON
                self._probe(run.supply.given, plain, events)
        return True

    def _idle(self, goal: Goal) -> int:
        climb = self._climbs[goal]
        return climb.idle if climb else 0

    def _is_hopeful(self, goal: Goal, patience: int) -> bool:
        climb, is_wanted = self._climbs[goal], self.coverage.is_wanted
        if (climb and (climb.exhausted or climb.idle >= patience)) or not is_wanted(goal):
            return False
        unsolved = (other for other in self._nearest if isinstance(other.site, Test))
        return not isinstance(goal.site, Backlog) or any(map(is_wanted, unsolved))

    def _begin(self, goal: Goal) -> Climb:
        machine = Machine(self.model, self.codes, Supply({}))
        with suppress(*DEAD_ENDS):
            machine.begin()
        return Climb(machine, goal)
