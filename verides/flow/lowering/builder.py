"""The builder: it makes the move from each point once for each context, and the stages between."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from attrs import define

from verides.authoring.mistakes import NotationError
from verides.flow.lowering.contests import MOST_LINES_ASKED_ONE_BY_ONE, Contest
from verides.flow.lowering.holdings import Context
from verides.flow.lowering.plant import Moment, Move, Plant, Setting, State, Token, Turn
from verides.flow.lowering.points import Point, Points
from verides.flow.lowering.stages import Bench, Stage
from verides.flow.lowering.supplies import Supply
from verides.flow.steps import Delay, Step
from verides.flow.vetting import vet_reads

T = TypeVar("T")
LARGEST_MOVE = 24
"""In steps. Each way into a move gets a copy of it, so a larger one becomes an event of its own."""
MOST_CONTEXTS = 256


@define(eq=False)
class Deferred:
    """A move that is chosen once the whole flow is known."""

    move: Move

    def run(self, s: State, m: Moment, token: Token) -> State:
        return self.move(s, m, token)


class Builder:
    def __init__(
        self,
        plant: Plant,
        names: Mapping[Step[Any], str],
        lower_step: Callable[[Builder, Point, Context], Move],
        equip_bench: Callable[[Builder, Bench, Point], None],
    ) -> None:
        self.plant, self.points, self._names = plant, Points(), names
        self._lower_step, self._equip_bench = lower_step, equip_bench
        self._moves: dict[Point, dict[Context, tuple[Move, int]]] = {}
        self._open: dict[tuple[Point, Context], int] = {}
        """The moves being built, innermost last, and the size of each so far."""
        self._made: dict[Any, Any] = {}
        self._work: deque[Callable[[], None]] = deque()
        self._last: list[Callable[[], None]] = []
        self._doubts: dict[Point, str | None] = {}

    def name(self, step: Step[Any]) -> str:
        return self._names.get(step) or step.name or type(step).__name__.lower()

    def once(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        made: T = self._made[key]
        return made

    def setting(self, point: Point, context: Context, given: Any, quantity: str) -> Setting:
        kind = context.source.kind if context.source else None
        vet_reads(given, kind, self.plant, point.step.place, in_loop=point.scope.turn is not None)
        return Setting(self.plant, given, f"{self.name(point.step)}.{quantity}", point.scope.turn)

    def doubt(self, point: Point, problem: str | None) -> None:
        """A step is refused if it has a problem in every context: tests may rule out the others."""
        self._doubts[point] = problem and self._doubts.get(point, problem)

    def move(self, point: Point, context: Context) -> Move:
        """Go on from here."""
        is_cut = (point, context) in self._open or len(self._open) > LARGEST_MOVE
        move, size = (None, 0) if is_cut else self._built(point, context)
        if move is None or size > LARGEST_MOVE:
            move, size = self.pause(point, context), 1
        if self._open:
            self._open[next(reversed(self._open))] += size
        return move

    def _built(self, point: Point, context: Context) -> tuple[Move, int]:
        moves = self._moves.setdefault(point, {})
        if context not in moves:
            if len(moves) >= MOST_CONTEXTS:
                problem = f"entities come here holding over {MOST_CONTEXTS} different sets of units"
                raise NotationError(f"{problem}: release some sooner", point.step.place)
            self._open[point, context] = 1
            move = self._lower_step(self, point, context)
            moves[context] = move, self._open.pop((point, context))
        return moves[context]

    def pause(self, point: Point, context: Context, turn: Turn = Turn.MOVING) -> Move:
        """Go on from here in a later event, which for a delay is its end."""
        is_delay = isinstance(point.step, Delay) and not context.owed
        return self._entry(point, context, Turn.DELAY if is_delay else turn)

    def _entry(self, point: Point, context: Context, turn: Turn) -> Move:
        return self.once((point, context, turn), lambda: self._stage(point, context, turn)).enter

    def _stage(self, point: Point, context: Context, turn: Turn) -> Stage:
        step, time, rest = point.step, None, point
        if turn is Turn.DELAY and isinstance(step, Delay):
            time, rest = self.setting(point, context, step.time, "time"), point.next
        self.plant.place = step.place
        is_bench = any(h.noted if time else h.units is None for h in context.holds)
        stage = (Bench if is_bench else Stage)(self.plant, self.name(step), context, time, turn)
        stage.is_plain_delay = time is not None and step in self._names
        stage.point = point

        def complete() -> None:
            stage.then = self._built(rest, context)[0]
            if isinstance(stage, Bench) and time:
                self._equip_bench(self, stage, point)

        self._work.append(complete)
        return stage

    def after_giving(self, supplies: Iterable[Supply], point: Point, context: Context) -> Deferred:
        """Go on from here, once whoever can now be served has been."""
        deferred = Deferred(self.move(point, context))

        def choose() -> None:
            if not all(supply.calm for supply in supplies):
                deferred.move = self._entry(point, context, Turn.MOVING)

        self.lastly(choose)
        return deferred

    def lastly(self, decide: Callable[[], None]) -> None:
        """Once every supply knows its lines."""
        self._last.append(decide)

    def _drain(self) -> None:
        while self._work:
            self._work.popleft()()

    def finish(self) -> None:
        self._drain()
        for point, problem in self._doubts.items():
            if problem:
                raise NotationError(problem, point.step.place)
        for supply in self.plant.supplies:
            supply.finish()
            supply.sort_lines()
        for decide in self._last:
            decide()
        self._drain()
        for line in dict.fromkeys(line for s in self.plant.supplies for line in s.lines):
            line.finish()
        for supply in self.plant.supplies:
            if len(supply.lines) > MOST_LINES_ASKED_ONE_BY_ONE:
                supply.contest = Contest(supply)
                for line in supply.lines:
                    line.is_crowded = True
