"""Replications and points on a Dask cluster, with the results that they would have here."""

from __future__ import annotations

import pickle
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from typing import Any

from attrs import evolve

from verides.experiments import EngineName, Experiment, Replication
from verides.experiments.workers import Elsewhere, Progress, Task, batched
from verides.kernel.errors import VeridesError
from verides.notations import Spec
from verides.notations.spec import SpecError
from verides.studies import remote
from verides.studies.grids import read
from verides.studies.parcels import fingerprint, packed
from verides.studies.points import Point, Runner
from verides.studies.recipes import Recipe

CONNECT_SECONDS, WORKERLESS_SECONDS = 10.0, 60.0
_POLL_SECONDS = 0.2


class ClusterError(VeridesError):
    """The scheduler cannot be reached, or a worker cannot do the work."""


@contextmanager
def replications_on(
    scheduler: Any, spec: Spec, recipe: Recipe, engine: EngineName
) -> Iterator[Elsewhere]:
    """What `simulate` takes as its `jobs`."""
    parcel = packed(recipe, [{}])
    if not parcel.sample or parcel.sample[1] != fingerprint(spec.model):
        raise SpecError(f"{recipe.source} no longer gives this model, and workers would read it")
    with _connected(scheduler, (parcel, (), engine)) as cluster:

        def replications(
            design: Experiment, here: Task[Replication], numbers: range, progress: Progress | None
        ) -> Generator[Replication, None, None]:
            bare = pickle.dumps(evolve(design, condition=None))
            with closing(cluster.batches(bare, numbers, progress)) as batches:
                for batch, done in batches:
                    yield from done
                    yield from (here(number, None) for number in batch[len(done) :])

        yield replications


def points_on(scheduler: Any, runner: Runner, progress: Progress | None) -> Iterator[Point]:
    """A point that fails there is run here, so that a worker's fault never passes for its own."""
    # Points that differ only in floats are taken to read the same files.
    kinds = {
        repr([(n, v) for n, v in case.values.items() if type(read(v)) is not float]): case.values
        for case in runner.cases
    }
    parcel = packed(runner.recipe, kinds.values())
    with (
        _connected(scheduler, (parcel, runner.cases, runner.engine)) as cluster,
        closing(cluster.batches(b"", range(len(runner.cases)), progress)) as batches,
    ):
        for numbers, points in batches:
            for number, point in zip(numbers, points, strict=True):
                yield point if point.result else _again(runner, number, point)


def _again(runner: Runner, number: int, failed: Point) -> Point:
    point = runner(number, None, None)
    note = f"It was run here, since it failed on a worker: {failed.error}"
    return evolve(point, notes=(*point.notes, note)) if point.result else point


@contextmanager
def _connected(scheduler: Any, cargo: object) -> Iterator[_Cluster]:
    try:
        dask = import_module("distributed")
    except ImportError:
        raise ClusterError("a scheduler needs Dask: pip install 'verides[dask]'") from None
    try:
        shipment = pickle.dumps(cargo)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise SpecError(
            f"a parameter or a condition cannot be sent to workers ({error}). Put it in the spec"
        ) from None
    if isinstance(scheduler, dask.Client):
        yield _Cluster(dask, scheduler, shipment)
        return
    try:  # Given no address, Dask would start a cluster of its own.
        host, _ = dask.comm.get_address_host_port(scheduler.strip())
    except (AttributeError, ValueError, NotImplementedError):
        host = None
    if not host:
        raise ClusterError(f"a scheduler is an address, as in tcp://HOST:8786, not {scheduler!r}")
    try:
        client = dask.Client(scheduler.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(f"cannot reach a scheduler at {scheduler}: {error}") from None
    with closing(client):
        yield _Cluster(dask, client, shipment)


class _Cluster:
    def __init__(self, dask: Any, client: Any, shipment: bytes) -> None:
        self.dask, self.client = dask, client
        # As a task and not scattered, so that the scheduler can make it again if a worker dies.
        self.shipment = client.submit(bytes, shipment, pure=False)
        self.staffed = time.monotonic()
        with suppress(OSError):
            self._vet_workers()

    def _vet_workers(self) -> None:
        """Each task checks again, for a worker that joins later."""
        for worker, has in self.client.run(remote.versions, on_error="return").items():
            if has != remote.versions():
                found = has if isinstance(has, str) else f"no working verides ({has})"
                raise ClusterError(
                    f"the worker at {worker} has {found}, and this process has {remote.versions()}"
                )

    def batches(
        self, design: bytes, numbers: range, progress: Progress | None
    ) -> Generator[tuple[range, list[Any]], None, None]:
        """Dask gives the batches of a worker that dies to the others."""
        futures: list[Any] = []
        try:
            batches = batched(numbers, max(1, self._threads() // 4))
            same = remote.versions(), self.shipment, design
            futures += (
                self.client.submit(remote.work, *same, b.start, b.stop, pure=False, priority=-at)
                for at, b in enumerate(batches)
            )
            for batch, future in zip(batches, futures, strict=True):
                while not self._is_done(future):
                    self._threads()
                    if progress:
                        progress(sum(each.done() for each in futures) / len(futures))
                if isinstance(answer := future.result(), str):
                    raise ClusterError(f"a worker cannot run this spec: {answer}")
                yield batch, pickle.loads(answer)
                if progress:
                    progress(sum(each.done() for each in futures) / len(futures))
        except (self.dask.KilledWorker, self.dask.CancelledError, OSError) as error:
            raise ClusterError(f"the cluster could not finish: {error}") from None
        finally:
            with suppress(Exception):
                self.client.cancel(futures)

    def _is_done(self, future: Any) -> bool:
        with suppress(TimeoutError):
            future.exception(timeout=_POLL_SECONDS)
        return bool(future.done())

    def _threads(self) -> int:
        if self.client.status != "running":
            raise ClusterError("the connection to the scheduler was lost")
        threads: int = sum(self.client.nthreads().values())
        if threads:
            self.staffed = time.monotonic()
        elif time.monotonic() - self.staffed > WORKERLESS_SECONDS:
            raise ClusterError(f"the scheduler has had no workers for {WORKERLESS_SECONDS:g} s")
        return threads
