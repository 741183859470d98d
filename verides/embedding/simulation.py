"""A run whose loop belongs to its host."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from attrs import evolve, frozen

from verides.checkpoints import load_snapshot, read, save_snapshot
from verides.embedding.events import Event
from verides.embedding.injecting import Injection
from verides.embedding.observing import Observation
from verides.embedding.running import Running
from verides.embedding.sources import Made, Source, adopted
from verides.embedding.transplanting import Change, transplanted
from verides.experiments.engines import EngineName
from verides.kernel.effects import AnyEvent, Effect
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.outside import Awaited
from verides.kernel.rope import inserted, rank
from verides.kernel.snapshot import Snapshot, warmed_up
from verides.kernel.step import inject, start, vet_seeds
from verides.notations import Spec
from verides.notations.parameters import Typed

if TYPE_CHECKING:
    from verides.flow import Present

S = TypeVar("S")


@frozen
class _Start:
    """Where `reset` goes, if not to the model's own start."""

    model: Model[Any]
    make: Callable[[int, int], Snapshot[Any]]
    moves: tuple[tuple[Model[Any], Change], ...] = ()

    def carried(self, model: Model[Any], change: Change) -> _Start:
        """A model that was only passed through is left out, so a line of forks keeps none alive."""
        kept = tuple(move for move in self.moves if move[1] is not None)
        return evolve(self, moves=(*kept, (model, change)))

    def __call__(self, seed: int, replication: int) -> Snapshot[Any]:
        old, snapshot = self.model, self.make(seed, replication)
        for new, change in self.moves:
            if new is not old or change is not None:
                old, snapshot = new, transplanted(old, snapshot, new, change)
        return snapshot


class Simulation(Running[S]):
    """One run of a model, a spec, its path or a Kendall string, from its start or a `snapshot`.

    However the run is split into calls, and whichever engine makes it, it is the same bit for bit.
    A call that raises leaves it at its last good snapshot. Threads may share it: they take turns.
    """

    def __init__(
        self,
        source: Model[S] | Source | Made,
        *,
        seed: int = 0,
        replication: int = 0,
        engine: EngineName = "auto",
        snapshot: Snapshot[S] | None = None,
    ) -> None:
        if engine not in get_args(EngineName):
            raise ModelError(f"the engine is auto, native or reference, not {engine!r}")
        self._made = Made.of(source)
        self.spec: Spec = self._made.spec
        model = self.spec.model
        self._first: Snapshot[S] | None = None
        """Where `reset` last put the run."""
        if snapshot is None:
            snapshot = self._first = start(model, seed, replication)
        elif seed or replication:
            raise ModelError("a snapshot has its own seed: for another, use fork(seed=...)")
        super().__init__(model, adopted(model, snapshot), engine)
        self._restart: _Start | None = None

    @classmethod
    def observed(
        cls,
        source: Model[S] | Source,
        state: S | Mapping[str, Any] | None = None,
        *,
        time: float | None = None,
        pending: Iterable[Event | Effect] = (),
        entities: Iterable[Present] = (),
        seed: int = 0,
        replication: int = 0,
        engine: EngineName = "auto",
    ) -> Simulation[S]:
        """Start from what was seen at `time`. Every contract is checked, and `reset` returns here.

        `state` is a whole state, or the fields (of a net, the places) that differ from the first.
        `pending` takes the place of the model's `start`. A flow takes `entities` instead.
        """
        made = Made.of(source)
        seen = Observation(made.spec.model, state, time, tuple(pending), tuple(entities))
        simulation = cls(made, engine=engine, snapshot=seen.snapshot(seed, replication))
        simulation._restart = _Start(made.spec.model, seen.snapshot)
        simulation._first = simulation._current()
        return simulation

    @classmethod
    def load(
        cls,
        source: Model[S] | Source,
        path: str | os.PathLike[str],
        *,
        replication: int | None = None,
        engine: EngineName = "auto",
    ) -> Simulation[S]:
        """Go on from a checkpoint. A spec's path, or a function, gets the saved parameters."""
        saved = read(path)
        is_built = isinstance(source, Model | Spec)
        parameters = {name: Typed(text) for name, text in saved.parameters.items()}
        made = Made.of(source, None if is_built else parameters)
        snapshot = load_snapshot(
            saved, made.spec.model, replication=replication, parameters=made.typed
        )
        return cls(made, engine=engine, snapshot=snapshot)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint, which `load` and `verides run --resume` go on from."""
        save_snapshot(path, self.model, self._current(), parameters=self._made.typed)

    # Intervening.

    def inject(
        self, event: str | AnyEvent, /, *args: Any, at: float | None = None, **values: Any
    ) -> None:
        """Fire an outside event at once or, with `at`, after the model's own events of that time.

        `event` is a function, or the name of an event, a flow's source, or a net's transition or
        place. `values` fix the event's draws, or the attributes of an entity.
        """
        injection = Injection(self.model, event, args, values)
        with self._lock:
            snapshot = self._motor.snapshot()
            if at is None:
                return self._motor.hold(injection.into(snapshot))
            if snapshot.stopped is not None:
                raise ModelError(f"the model has stopped: {snapshot.stopped}")
            due, awaited = self._tick(at, "at"), snapshot.outside.awaited
            place = rank(awaited, (due + 1,))
            sequence = awaited[place - 1].sequence + 1 if place else 0
            new = Awaited(due, sequence, injection.name, injection.given, tuple(values.items()))
            outside = snapshot.outside._replace(awaited=inserted(awaited, place, new))
            self._motor.hold(evolve(snapshot, outside=outside))

    def apply(self, *effects: Effect) -> None:
        """Apply effects, such as `vd.cancel(...)`, as if an event had returned them."""
        with self._lock:
            after = inject(self.model, self._motor.snapshot(), *effects)
            outside = after.outside.noting("applied effects", after.time)
            self._motor.hold(evolve(after, outside=outside) if effects else after)

    def clear_statistics(self) -> None:
        """End a warm-up."""
        with self._lock:
            self._motor.hold(warmed_up(self._motor.snapshot()))

    # Going back, and branching.

    def rollback(self, snapshot: Snapshot[S]) -> None:
        """Go to a snapshot that was kept from a run of this model."""
        with self._lock:
            self._motor.hold(adopted(self.model, snapshot))

    def reset(self, seed: int | None = None, replication: int | None = None) -> None:
        """Start again, with the same seed and replication unless others are given."""
        with self._lock:
            run = self._seeds(seed, replication)
            self._first = self._restart(*run) if self._restart else start(self.model, *run)
            self._motor.hold(self._first)
            self._is_cancelled = False

    def _seeds(self, seed: int | None, replication: int | None) -> tuple[int, int]:
        seed = self.seed if seed is None else seed
        replication = self.replication if replication is None else replication
        vet_seeds(seed, replication)
        return int(seed), int(replication)

    def fork(
        self,
        other: Source | Mapping[str, Any] | None = None,
        *,
        seed: int | None = None,
        replication: int | None = None,
        state: Mapping[str, Any] | Callable[[Any], Any] | None = None,
    ) -> Simulation[Any]:
        """A run that goes on from here by itself, under `other` parameters or another model.

        It meets the same random numbers, unless it is given another seed or replication.
        A run that has not begun is started afresh, so the fork is that of a new design.
        `state` gives fields to change, or is a function from the state to a new one.
        """
        with self._lock:
            made, snapshot, engine = self._made, self._current(), self._motor.wanted
            seed, replication = self._seeds(seed, replication)
            is_unbegun = self._is_first(snapshot)
        if other is not None:
            made = made.changed(other) if isinstance(other, Mapping) else Made.of(other)
        model = made.spec.model
        is_same_luck = (seed, replication) == (snapshot.seed, snapshot.replication)
        is_changed = model is not self.model or state is not None
        restart = self._restart
        if is_changed and (restart or (is_unbegun and state is not None)):
            # An observed start is the fork's too, and so is a state that was set before any event.
            restart = restart or _Start(model, partial(start, model))
            restart = restart.carried(model, state if is_unbegun else None)
        is_new_design = model is not self.model and self._restart is None
        if is_unbegun and (is_new_design or not is_same_luck):
            snapshot = restart(seed, replication) if restart else start(model, seed, replication)
        else:
            if not is_same_luck:
                snapshot = evolve(snapshot, seed=seed, replication=replication)
            if is_changed:
                snapshot = transplanted(self.model, snapshot, model, state)
        child: Simulation[Any] = Simulation(made, engine=engine, snapshot=snapshot)
        child._restart, child._first = restart, snapshot if is_unbegun else None
        return child

    def _is_first(self, snapshot: Snapshot[S]) -> bool:
        first = self._first
        if first is None or (snapshot.ticks, snapshot.events) != (first.ticks, first.events):
            return False
        return snapshot is first or snapshot == first

    def __repr__(self) -> str:
        return f"<Simulation {self.spec.title!r} at time {self.time:.12g}, {self.events:,} events>"
