"""An experiment that goes on from a checkpoint, or ends in one."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from contextlib import closing
from typing import Any, TypeAlias

from attrs import evolve

from verides.checkpoints import Checkpoint, Writer
from verides.checkpoints.snapshots import statistics_from, statistics_json
from verides.checkpoints.values import Unpacker
from verides.experiments.continuing import MOST_REPEATED, Continued, Continuer, Standing
from verides.experiments.design import Experiment, whole
from verides.experiments.engines import Engine, EngineName, choose
from verides.experiments.fixed import summed_up
from verides.experiments.pilot import Pilot
from verides.experiments.replication import Replication
from verides.experiments.results import NotSaved, Result
from verides.experiments.simulation import simulate
from verides.experiments.workers import Progress, side_by_side
from verides.files.stored import File, member
from verides.kernel.advance import Reading, Stop
from verides.kernel.clock import Fitted
from verides.kernel.errors import ModelError
from verides.kernel.model import Model
from verides.kernel.snapshot import Snapshot
from verides.kernel.tuning import at_resolution, is_free
from verides.kernel.violation import Violation

_Entry: TypeAlias = dict[str, Any] | str | None
"""A run as a checkpoint holds it, or why it cannot."""
_RESTORED = ("seed", "warmup", "stagger", "reps", "quantiles", "confidence")
_STILL_WARMING = "The run is still in its warm-up, so nothing has been measured yet."


def simulate_between(
    model: Model[Any],
    asked: Experiment,
    given: Mapping[str, Any],
    parameters: Mapping[str, str],
    resume: Checkpoint | None,
    save: File | None,
    *,
    engine: EngineName,
    jobs: int | None = None,
    replication: int | None = None,
    **options: Any,
) -> Result:
    """As `simulate`. `given` holds the settings that the caller chose, which outrank the saved."""
    if replication is not None:
        replication = whole("replication", replication, 0)
    writer = None if save is None else Writer(save, model, parameters)
    saved: dict[int, Standing] = {}
    if resume is not None:
        opened = resume.opened(model, parameters, replication)
        with resume.reading():
            saved = {each[0].replication: _standing(*each) for each in opened}
            asked = _restored(asked, given, resume.data.get("experiment"), saved, model)
        if len(saved) == 1 and replication is None:
            replication = min(saved) or None
    chosen, first = choose(model, engine, asked.condition), None
    if writer and asked.is_automatic:
        keeper = _Keeper(chosen, writer, jobs)
        first = simulate(
            model,
            asked,
            engine=chosen,
            jobs=keeper,
            keep=keeper.keep,
            replication=replication,
            **options,
        )
        if first.violation:
            return first
        if entries := keeper.entries_of(first.experiment):
            return _saved(first, writer, chosen, first.experiment, entries)
        # The result is a pilot that met a limit, and so went past its last reading.
        asked, options = first.experiment, {"progress": options.get("progress")}
    asked = asked.completed()
    numbers = range(asked.reps or 1)
    if replication is not None:
        numbers = range(replication, replication + 1)
        asked = evolve(asked, reps=max(asked.reps or 1, replication + 1))
    session = _Session(Continuer(chosen, asked, may_end_warming=writer is not None), saved, writer)
    if resume is not None:
        with resume.reading():
            for standing in saved.values():
                session.continuer.vet(standing)

    def carry_out() -> Result:
        return session.result(numbers, jobs, options.get("progress"))

    result = simulate(model, asked, engine=chosen, jobs=jobs, instead=carry_out, **options)
    if writer and not result.violation:
        return _saved(first or result, writer, chosen, asked, session.entries)
    return first or result


def _saved(
    result: Result, writer: Writer, engine: Engine, design: Experiment, entries: list[_Entry]
) -> Result:
    runs = [entry for entry in entries if isinstance(entry, dict)]
    resolution = engine.model.resolution
    fitted = {"resolution": float(resolution)} if isinstance(resolution, Fitted) else {}
    try:
        if len(runs) < len(entries):
            raise ModelError(next(entry for entry in entries if isinstance(entry, str)))
        writer.write(runs, experiment=design.to_json() | fitted)
    except ModelError as error:
        raise NotSaved(f"{writer.path} was not written: {error}", result) from None
    return result


def on_the_saved_clock(model: Model[Any], saved: Checkpoint) -> Model[Any]:
    """The model at the resolution that was fitted to the saved run, if one was."""
    with saved.reading():
        resolution = (saved.data.get("experiment") or {}).get("resolution")
        if resolution is None or resolution == model.resolution or not is_free(model):
            return model
        return at_resolution(model, resolution)


class _Session:
    def __init__(
        self, continuer: Continuer, saved: dict[int, Standing], writer: Writer | None
    ) -> None:
        self.continuer, self._saved, self._writer = continuer, saved, writer
        self.entries: list[_Entry] = []

    def result(self, numbers: range, jobs: int | None, progress: Progress | None) -> Result:
        engine, asked = self.continuer.engine, self.continuer.experiment
        done: list[Replication] = []
        notes: dict[str | None, None] = {}
        coming = side_by_side(self.one, numbers, jobs, progress, is_native=bool(engine.compiled))
        try:
            with closing(coming):
                for replication, entry, note in coming:
                    done.append(replication)
                    self.entries.append(entry)
                    notes[note] = None
        except Violation as violation:
            return evolve(summed_up(engine, asked, done, violation), first=numbers[0])
        if _STILL_WARMING in notes:
            done = [evolve(each, measures={}, series=None) for each in done]
        result = summed_up(engine, asked, done, None)
        return evolve(result, first=numbers[0], notes=(*result.notes, *filter(None, notes)))

    def one(self, number: int, progress: Progress | None) -> tuple[Replication, _Entry, str | None]:
        """Plain data, which can leave a worker."""
        made = self.continuer.carry_on(number, self._saved.get(number), progress)
        entry = _entry(self._writer, made.standing) if self._writer else None
        return made.replication, entry, self._note(made)

    def _note(self, made: Continued) -> str | None:
        if made.is_warming:
            return _STILL_WARMING
        if not made.lacks_windows:
            return None
        lost = "has no intervals by batch means, and " * (self.continuer.experiment.reps == 1)
        return (
            f"This run {lost}was not watched for drift. That needs its course before the "
            "checkpoint, which is made again only if it was not steered from outside and has at "
            f"most {MOST_REPEATED[self.continuer.engine.name]:,} events. A run resumed to twice "
            "its measured length needs only what was saved."
        )


class _Keeper:
    """Makes an automatic experiment's replications, and keeps where those of its last try end."""

    def __init__(self, engine: Engine, writer: Writer, jobs: int | None) -> None:
        self._engine, self._writer = engine, writer
        self._jobs = jobs if jobs is None else whole("jobs", jobs, 1)
        self._course: object = None
        self._entries: dict[int, _Entry] = {}

    def __call__(
        self, design: Experiment, _: object, numbers: range, progress: Progress | None
    ) -> Generator[Replication, None, None]:
        if self._course != _course(design):
            self._course, self._entries = _course(design), {}
        continuer = Continuer(self._engine, design, may_end_warming=False)
        task = _Session(continuer, {}, self._writer).one
        is_native = bool(self._engine.compiled)
        with closing(
            side_by_side(task, numbers, self._jobs, progress, is_native=is_native)
        ) as made:
            for replication, entry, _note in made:
                self._entries[replication.number] = entry
                yield replication

    def keep(self, design: Experiment, pilot: Pilot) -> None:
        if pilot.snapshot:
            standing = Standing(pilot.snapshot, False, 0, pilot.ends)
            self._course, self._entries = _course(design), {0: _entry(self._writer, standing)}

    def entries_of(self, design: Experiment) -> list[_Entry]:
        """None at all, unless each of its replications was made here."""
        is_whole = self._course == _course(design) and len(self._entries) >= (design.reps or 1)
        return list(self._entries.values())[: design.reps] if is_whole else []


def _course(design: Experiment) -> object:
    """What differs between tries and moves a replication's end."""
    return design.until, design.events, design.warmup, design.stagger


def _entry(writer: Writer, standing: Standing) -> _Entry:
    try:
        return _packed(writer, standing)
    except ModelError as error:
        return str(error)


def _packed(writer: Writer, standing: Standing) -> dict[str, Any]:
    with writer.packing(standing.snapshot) as (run, packer):
        windows = [
            {
                **{key: getattr(each, key) for key in ("stop", "ticks", "events", "random")},
                "statistics": statistics_json(each.statistics._replace(sketches=None), packer),
            }
            for each in standing.readings
        ]
        run |= {"carried": standing.is_carried, "warm_events": standing.warm_events}
        run["windows"] = windows
    return run


def _standing(snapshot: Snapshot[Any], run: dict[str, Any], unpacker: Unpacker) -> Standing:
    if snapshot.outside.awaited:
        raise ModelError("it awaits outside events, which only a vd.Simulation fires")
    if "windows" not in run:
        return Standing(snapshot)
    readings = [
        Reading(
            Stop(each["stop"]),
            member(each, "ticks", int),
            member(each, "events", int),
            statistics_from(each["statistics"], unpacker),
            settled=True,
            stopped=None,
            random=member(each, "random", bool),
        )
        for each in member(run, "windows", list)
    ]
    warm_events = member(run, "warm_events", int, type(None))
    return Standing(snapshot, member(run, "carried", bool), warm_events, readings)


def _restored(
    asked: Experiment,
    given: Mapping[str, Any],
    stored: Mapping[str, Any] | None,
    saved: Mapping[int, Standing],
    model: Model[Any],
) -> Experiment:
    """The experiment of the unbroken run."""
    one = saved[min(saved)].snapshot
    if stored is None:  # A snapshot that was saved alone.
        warmup = (one.statistics.since - model.plan.start_ticks) / one.per_unit
        stored = Experiment(until=one.time, seed=one.seed, warmup=warmup, reps=1).to_json()
    if {"precision", "budget"} & given.keys() or ("warmup" in given and asked.warmup_is_auto):
        raise ModelError(
            "a resumed run cannot choose its warm-up or seek a precision: give it a length, or "
            "more replications"
        )
    if not asked.has_length:
        if stored["condition"]:
            raise ModelError("the saved run was stopped by a condition: say how far to go on")
        asked = evolve(asked, until=stored["until"], events=stored["events"])
    kept = {name: stored[name] for name in _RESTORED if name not in given}
    asked = evolve(asked, precision=None, budget=None, **kept)
    for name in ("seed", "stagger"):
        if getattr(asked, name) != stored[name]:
            raise ModelError(f"its {name} is {stored[name]}, and a resumed run keeps that")
    if (asked.reps or 1) < len(saved):
        raise ModelError(f"it holds {len(saved)} replications: resume all, or one by its number")
    return asked
