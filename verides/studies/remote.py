"""What a Dask worker does. Only bytes and numbers pass, so that Dask interprets none of it."""

from __future__ import annotations

import pickle
from functools import cached_property, lru_cache
from importlib.metadata import version
from typing import Any

import numpy
from attrs import evolve

from verides.experiments import Engine, Experiment, choose
from verides.experiments.replication import Replication, Replicator
from verides.kernel.errors import VeridesError
from verides.studies.parcels import Unpacked
from verides.studies.points import LOADING, Point, Runner


@lru_cache(maxsize=1)
def versions() -> str:
    return f"verides {version('verides')} and NumPy {numpy.__version__}"


def work(wanted: str, shipment: bytes, design: bytes, first: int, stop: int) -> bytes | str:
    """The points, or the replications of `design`; or else why this worker will not do."""
    if wanted != versions():
        return f"it has {versions()}, and this process has {wanted}"
    try:
        with LOADING:
            site = _site(shipment)
            engine = site.engine if design else None
    except Exception as error:
        return str(error) if isinstance(error, VeridesError) else repr(error)
    numbers = range(first, stop)
    if engine:
        return pickle.dumps(site.replications(pickle.loads(design), numbers))
    return pickle.dumps(list(map(site.point, numbers)))


class _Site:
    def __init__(self, shipment: bytes) -> None:
        parcel, cases, self.wanted = pickle.loads(shipment)
        self.unpacked = Unpacked(parcel)
        self.runner = Runner(self.unpacked.recipe, cases, self.wanted)
        self.runner.loading = self.unpacked.loading
        self.condition: Any = None

    @cached_property
    def engine(self) -> Engine:
        with self.unpacked.loading():
            spec = self.unpacked.recipe.spec({})
        self.condition = self.unpacked.recipe.design(spec).condition
        return choose(spec.model, self.wanted, self.condition)

    def replications(self, design: Experiment, numbers: range) -> list[Replication]:
        """Those before the first that fails, which the client then meets itself."""
        done: list[Replication] = []
        try:
            task = Replicator(self.engine, evolve(design, condition=self.condition))
            done.extend(task(number, None) for number in numbers)
        except Exception:
            return done
        return done

    def point(self, number: int) -> Point:
        point = self.runner(number, None)
        return evolve(point, notes=tuple(map(self.unpacked.as_on_client, point.notes)))


_site = lru_cache(maxsize=4)(_Site)
