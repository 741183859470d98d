"""Results as rows and columns: CSV, a pandas frame, or a file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from verides.experiments.estimates import Estimate
from verides.experiments.listings import Listing
from verides.experiments.replication import Replication
from verides.files.stored import json_text
from verides.files.writing import vet_folder, write_atomically
from verides.kernel.errors import ModelError, VeridesError

Per: TypeAlias = Literal["measure", "point", "replication"]
Sheet: TypeAlias = tuple[Sequence[str], Sequence[Sequence[Any]]]
ESTIMATE = ("measure", "mean", "low", "high")
_ENDINGS = (".csv", ".json")


class Tabular:
    """A row is a measure, a point or a replication. A figure that does not exist is left empty."""

    __slots__ = ()

    def _sheet(self, per: Per) -> Sheet:
        raise NotImplementedError

    def to_json(self) -> dict[str, Any]:
        raise NotImplementedError

    def _listing(self, per: Per) -> Listing:
        if per not in get_args(Per):
            raise ModelError(f"per is measure, point or replication, not {per!r}")
        headings, lines = self._sheet(per)
        return Listing("", headings, list(map(tuple, lines)))

    def to_csv(self, per: Per = "measure") -> str:
        return self._listing(per).to_csv()

    def to_frame(self, per: Per = "measure") -> Any:
        """A `pandas.DataFrame`."""
        try:
            pandas = import_module("pandas")
        except ImportError:
            raise VeridesError("a frame needs pandas: pip install 'verides[pandas]'") from None
        listing = self._listing(per)
        return pandas.DataFrame(listing.lines, columns=listing.headings)

    def save(self, path: str | os.PathLike[str], per: Per = "measure") -> None:
        """Write CSV or JSON, according to the file's ending."""
        if vet_output(path) == ".csv":
            write_atomically(path, self.to_csv(per))
        else:
            write_atomically(path, json_text(self.to_json()))


def vet_output(path: str | os.PathLike[str]) -> str:
    """Its ending. Ask before the work is done, so that the work is not lost."""
    file = Path(path)
    if file.suffix.lower() not in _ENDINGS or file.is_dir():
        raise ModelError(f"results are written to a .csv or .json file, not to {path}")
    vet_folder(path)
    return file.suffix.lower()


def with_quantiles(measures: Mapping[str, Estimate]) -> Iterator[tuple[str, Estimate]]:
    for name, found in measures.items():
        yield name, found
        yield from ((f"{name} p{share * 100:g}", each) for share, each in found.quantiles.items())


def wide(records: Iterable[Mapping[str, Any]], fixed: Sequence[str], lines: Iterable[Any]) -> Sheet:
    """Each line, followed by its record's figures under the names of all the records."""
    listed = list(records)
    names = list(dict.fromkeys(name for record in listed for name in record))
    rows = zip(lines, listed, strict=True)
    return [*fixed, *names], [[*line, *map(record.get, names)] for line, record in rows]


def figures_of_point(measures: Mapping[str, Estimate]) -> dict[str, float | None]:
    return {
        name + suffix: figure
        for name, found in with_quantiles(measures)
        for suffix, figure in (("", found.mean), (" low", found.low), (" high", found.high))
    }


REPLICATION = ("replication", "stop", "time", "events")


def by_replication(
    replications: Sequence[Replication], measures: Mapping[str, Estimate]
) -> Iterator[tuple[tuple[Any, ...], dict[str, float | None]]]:
    for place, each in enumerate(replications):
        line = each.number, each.stop.value, each.time, each.events
        yield line, {name: found.values[place] for name, found in measures.items()}
