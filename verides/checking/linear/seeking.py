"""Looks for a path to each goal of a system. Each goal gets every method, for longer each turn."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from random import Random

from verides.checking.inquiry import Inquiry
from verides.checking.linear.engines import Searcher, Sighting, Tables, TooLarge, Walker
from verides.checking.linear.equation import Equation, Plan, Refuted
from verides.checking.linear.following import followed
from verides.checking.linear.paths import shortened
from verides.checking.linear.system import Move, System
from verides.checking.pacing import Turn, backstop
from verides.checking.runs import Play
from verides.kernel import stopwatch
from verides.native.runtime.counters.searches import NEAREST_NEWEST, NEAREST_OLDEST

EQUATION = "state equation"
WALK, GUIDED_WALK, PLANNED_WALK = "random walk", "guided walk", "planned walk"
SEARCH, REDUCED_SEARCH = "exploration", "reduced search"
_FIRST_SECONDS, _GROWTH, _SECONDS_TO_SOLVE = 0.01, 3, 0.3
_FIRST_STATES, _STEPS_AT_A_TIME, _LONGEST_WALK = 5_000, 5_000, 2**20
_MOST_FALSE_LEADS = 6
_SECONDS_A_MOVE = 5e-4
_A_STEP, _A_MOVE, _STEPS_TO_START = 5e-8, {False: 5e-10, True: 1e-8}, 1_000
"""In seconds: a step of a walk, and what each move adds to it without and with guidance."""
_MOST_SHARERS = 4
_SHORT_PATH, _LONG_PATH = 100, 5_000


class Seeker:
    def __init__(self, inquiry: Inquiry, system: System) -> None:
        self.inquiry, self.system = inquiry, system
        self._equation = Equation(system)
        self._live = self._equation.facts.live
        self._goals = {name: self._live.simplified(goal) for name, goal in system.goals.items()}
        self._random = Random(inquiry.seed)
        self._slices: dict[str, Tables] = {}
        self._reduced: dict[str, Searcher] = {}
        self._long_paths: dict[str, tuple[list[Move], str]] = {}
        """They wait for the end of the turn, by when a shorter one may have been found."""
        self._false_leads: Counter[str] = Counter()
        """How many paths to each goal the model did not follow."""
        self._is_native = True
        self._seconds_to_solve = _SECONDS_TO_SOLVE + len(system.moves) * _SECONDS_A_MOVE

    @property
    def open(self) -> list[str]:
        return [name for name in self._goals if self._is_open(name)]

    def _is_open(self, name: str) -> bool:
        is_sought = name in self._goals and name in self.inquiry.open
        return is_sought and self._false_leads[name] < _MOST_FALSE_LEADS

    def __call__(self, depth: int) -> None:
        seconds = _FIRST_SECONDS * _GROWTH ** min(depth, 16)
        try:
            if self._is_native:
                self._for_all(seconds, depth)
        except TooLarge:
            self._is_native = False
        for place, name in enumerate(names := self.open):
            if self._is_open(name) and self.inquiry.active:
                with self.inquiry.share(self.inquiry.remaining / (len(names) - place)):
                    self._for_one(name, min(seconds, self.inquiry.remaining / 5), depth)
        for name in sorted(self._long_paths, key=lambda name: len(self._long_paths[name][0])):
            self._follow(name, *self._long_paths[name])
        self._long_paths.clear()
        self._reduced = {name: each for name, each in self._reduced.items() if self._is_open(name)}

    def _until(self, seconds: float) -> float:
        return min(stopwatch.now() + seconds, self.inquiry.deadline)

    def _advance(self, searcher: Searcher, seconds: float) -> Iterator[Sighting]:
        most = searcher.states + int(seconds / searcher.seconds_a_state)
        return searcher.advance(self._until(backstop(seconds)), most)

    # All goals at once.

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self._live, {name: self._goals[name] for name in self.open})

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self._tables)

    def _for_all(self, seconds: float, depth: int) -> None:
        """The first search is broad and brief, for the shortest runs and for small systems."""
        inquiry = self.inquiry
        if not (self.open and inquiry.active):
            return
        seconds = min(seconds * (len(self.open) + 1), inquiry.remaining / 4)
        searcher = self._searcher
        inquiry.begin(SEARCH)
        searcher.close(searcher.open.keys() - self.open)
        if depth == 0:
            sightings = searcher.advance(self._until(inquiry.remaining / 4), _FIRST_STATES)
        else:
            sightings = self._advance(searcher, seconds)
        self._show(self._live, sightings)
        if searcher.is_complete:
            self._exhausted(searcher, SEARCH)
        if self.open:
            inquiry.begin(WALK)
            self._walk(self._tables, seconds / 2, depth, is_guided=False)

    # One goal.

    def _for_one(self, name: str, seconds: float, depth: int) -> None:
        inquiry, goal = self.inquiry, self._goals[name]
        if self._is_native and name not in self._slices:
            self._slices[name] = Tables(self._live.sliced(goal), {name: goal})
        tables = self._slices.get(name)
        if tables and name not in self._long_paths:
            inquiry.begin(GUIDED_WALK)
            self._walk(tables, seconds / 2, depth, is_guided=True)
        for by_last_step in (False, True)[: 1 + (depth > 0)]:
            if self._is_open(name) and not self._false_leads[name]:
                self._solve(name, seconds, depth, by_last_step)
        if tables and self._is_open(name) and name not in self._long_paths:
            inquiry.begin(REDUCED_SEARCH)
            if name not in self._reduced:
                self._reduced[name] = Searcher(tables, NEAREST_OLDEST, is_reduced=True)
                self._reduced[name].most_bytes //= min(len(self.open), _MOST_SHARERS)
            self._search(self._reduced[name], 2 * seconds)
            if self._is_open(name) and depth:
                self._search(Searcher(tables, NEAREST_NEWEST, is_reduced=True), seconds / 2)

    def _search(self, searcher: Searcher, seconds: float) -> None:
        self._show(searcher.tables.system, self._advance(searcher, seconds))
        if searcher.is_complete:
            self._exhausted(searcher, REDUCED_SEARCH)

    def _solve(self, name: str, seconds: float, depth: int, by_last_step: bool) -> None:
        self.inquiry.begin(EQUATION)
        deadline, goal = (
            self._until(backstop(seconds + self._seconds_to_solve)),
            self.system.goals[name],
        )
        answer = self._equation.solve(
            goal, deadline, by_last_step, self.inquiry.seed % 2**30 + depth
        )
        if isinstance(answer, Refuted):
            self._refute(name, EQUATION, answer)
        elif answer is not None and name in self._slices:
            self.inquiry.begin(PLANNED_WALK)
            self._walk(self._slices[name], seconds / 2, depth, is_guided=True, plan=answer)

    # Runs.

    def _walk(
        self, tables: Tables, seconds: float, depth: int, is_guided: bool, plan: Plan | None = None
    ) -> None:
        walker, random = Walker(tables, self._random), self._random
        walker.close(walker.open.keys() - self.open)
        walker.walk(0, 0, is_guided)  # The runtime compiles outside the turn's time.
        turn, tries, size = Turn(seconds), 0, len(tables.moves)
        while walker.open and self.inquiry.active and (tries < 4 or not turn.is_over):
            longest, allowed = min(2 ** random.randint(4, 10 + 2 * depth), _LONGEST_WALK), plan
            if plan is not None:
                # A plan may need tokens that it only borrows, so some walks may stray from it.
                extra = random.choice((0, 0, 0, 1, 1, 2, 8)) if tries > 1 else 0
                allowed = {move: plan.get(move, 0) + extra for move in tables.moves}
                longest = min(sum(allowed.values()), _LONGEST_WALK)
            before, tries = walker.steps, tries + 1
            is_near = is_guided and random.random() < 0.6
            sightings = walker.walk(_STEPS_AT_A_TIME, longest, is_near, allowed)
            self.inquiry.count(steps := walker.steps - before)
            turn.spend(max(steps, _STEPS_TO_START) * (_A_STEP + size * _A_MOVE[is_near]))
            self._show(tables.system, sightings)

    def _show(self, system: System, sightings: Iterable[Sighting]) -> None:
        for name, path in sightings:
            if self._is_open(name):
                path = shortened(system, path, self._goals[name])
                if len(path) < _LONG_PATH:
                    self._follow(name, path, self.inquiry.method)
                elif name not in self._long_paths or len(path) < len(self._long_paths[name][0]):
                    self._long_paths[name] = path, self.inquiry.method

    def _run(self, name: str, path: list[Move], deadline: float) -> Play:
        return followed(self.inquiry.model, path, name, deadline, self.system.given)

    def _follow(self, name: str, path: list[Move], method: str) -> None:
        inquiry = self.inquiry
        if not self._is_open(name):
            return
        inquiry.begin(method)
        play = self._run(name, path, inquiry.end)
        if play.events < _SHORT_PATH and not inquiry.model.plan.untimed:
            inquiry.admit(play)  # for rounder times
        for shown in inquiry.news(play):
            inquiry.file(play.trace(shown, play.hits[shown]))
        if name in inquiry.open and stopwatch.now() > inquiry.end:
            late = f"A run of {len(path):,} events may show it, but time ran out in its replay."
            inquiry.cases[name].obstacles[:] = [late]
        self._false_leads[name] += name not in play.hits

    # Where there is no path. That proves nothing unless the moves cover all that the model does.

    def _exhausted(self, searcher: Searcher, method: str) -> None:
        for name in searcher.open:
            self._goals.pop(name, None)

    def _refute(self, name: str, method: str, refuted: Refuted) -> None:
        del self._goals[name]
