"""Observations of the real system, from a CSV file, as an expected value with its own error."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from attrs import field, frozen

from verides.authoring.mistakes import NotationError, here, vet_name, vet_word
from verides.experiments import Expect, interval
from verides.experiments.student import critical_value

if TYPE_CHECKING:
    from verides.tabular.form import Form, Unit

FEWEST_BATCHES, MOST_BATCHES = 5, 30
FEWEST_ROWS = 10
_FEWEST_INDEPENDENT = 60
_MEMORIES_IN_A_BATCH = 10
_LARGEST = 1e150


@frozen
class Data(Expect):
    """What `Observed` returns."""

    file: Path = field(kw_only=True)
    sha256: str = field(kw_only=True)
    rows: int = field(kw_only=True)
    method: str = field(kw_only=True)
    """How the error was found or, where `runs` is None, why it could not be."""


def Observed(
    file: str | os.PathLike[str],
    column: str,
    tolerance: float,
    source: str = "",
    *,
    relative: bool = False,
    by: str | None = None,
    unit: Unit | None = None,
    kind: Literal["h:mm", "m:ss"] | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Data:
    """Expect the mean of a column, whose rows are in the order in which they were observed.

    `by` names a column that tells independent periods apart, such as days. Each is then to the
    data what a replication is to the model. Lengths of time such as 0:05:30 need the model's
    `unit`, and those such as 5:30 a `kind` too. A relative path starts at the caller's folder.
    """
    from verides.tabular.form import Form
    from verides.tabular.sheets import remembered

    vet_name(column, "the column of observations")
    if by is not None:
        vet_name(by, "the column of periods")
    if kind is not None:
        vet_word("kind", kind, ("h:mm", "m:ss"))
    form = Form(unit=unit, decimal=decimal, encoding=encoding)
    caller = Path(here().rpartition(":")[0])
    path = caller.parent / file if caller.is_file() else Path(file)
    mean, header, facts = remembered(_summed_up, path, form, column, by, kind)
    return Data(mean, tolerance, source or f"{header} in {path.name}", relative=relative, **facts)


def _summed_up(
    path: Path, form: Form, column: str, by: str | None, kind: str | None
) -> tuple[float, str, dict[str, Any]]:
    """The mean, the column's header, and the other fields of `Data`."""
    from verides.tabular.instants import LENGTH, lengths
    from verides.tabular.numerals import Numerals
    from verides.tabular.rows import Rows
    from verides.tabular.sheets import SUMMARY, columns_of, digest_of, summary_row

    rows = Rows(path, [column], form, "the observations, with column=")
    at, by_at = rows.position(column), 0 if by is None else rows.position(by)
    columns = columns_of(rows, [0, at, by_at])
    cells = columns[at]
    if kind or LENGTH.fullmatch(cells.cells[0]):
        numbers = lengths(cells, form, kind, 'Give kind="h:mm" or "m:ss"')
    else:
        numbers = Numerals.of([cells], rows.delimiter, form).read(cells)
    if abs(largest := max(numbers, key=abs)) > _LARGEST:
        raise cells.refusal_at(numbers.index(largest), "which is too large")
    values = np.array(numbers, dtype=float)
    summary = len(values) - 1 if _ends_with_sum(values) else summary_row(columns[0].cells)
    if summary is not None:
        raise NotationError(SUMMARY, rows.place(cells.rows[summary]))
    if by is None:
        mean, (error, runs, method) = float(values.mean()), error_in_sequence(values)
    else:
        periods = columns[by_at]
        if "" in periods.cells:
            raise periods.refusal("", "but every row belongs to a period")
        ranks = {name: rank for rank, name in enumerate(sorted(set(periods.cells)))}
        period = np.array([ranks[name] for name in periods.cells])
        means = (np.bincount(period, values) / np.bincount(period)).tolist()
        if len(means) < 2:
            problem = f"`{periods.header}` is the same in every row. Leave out by="
            raise NotationError(problem, rows.name)
        mean, error, runs = float(np.mean(means)), _half_width(means), len(means)
        method = f"the means of {runs:,} periods"
    origin = {"file": path, "sha256": digest_of(path) or "", "rows": len(values)}
    return mean, cells.header, {"error": error, "runs": runs, "method": method, **origin}


def _ends_with_sum(values: np.ndarray) -> bool:
    is_sum = math.isclose(values[-1], values[:-1].sum()) and len(set(values[:-1])) > 3
    return bool(is_sum and values[-1] > values[:-1].max() > 0)


def _half_width(values: Sequence[float]) -> float:
    low, high = interval(values, 0.95) or (0.0, 0.0)
    return (high - low) / 2


def error_in_sequence(values: np.ndarray) -> tuple[float, int | None, str]:
    """Batch means, widened to the variance that the autocorrelations imply if that is more."""
    size = len(values)
    if size < FEWEST_ROWS:
        return 0.0, None, f"fewer than {FEWEST_ROWS} rows cannot show whether they are independent"
    memory = _memory(values)
    if size / memory < min(_FEWEST_INDEPENDENT, size / 3):
        worth = f"the {size:,} rows are worth about {size / memory:.0f} independent ones"
        return 0.0, None, f"{worth}, since they are correlated, sorted or drifting"
    batches = max(FEWEST_BATCHES, min(MOST_BATCHES, int(size / memory / _MEMORIES_IN_A_BATCH)))
    means = np.array([batch.mean() for batch in np.array_split(values, batches)])
    variance = max(means.var(ddof=1) / batches, values.var(ddof=1) * memory / size)
    quantile = critical_value(batches - 1, 0.95)
    # Waits are skewed, and a sample that lacks the long ones is both low and sure of itself. This
    # is the first Cornish-Fisher term, for as many independent rows as these are worth.
    skew = abs(np.mean(((values - values.mean()) / (values.std() or 1.0)) ** 3))
    quantile += skew * (2 * quantile**2 + 1) / (6 * np.sqrt(size / memory))
    error = float(quantile * np.sqrt(variance))
    return error, batches, f"{batches} batch means, with an autocorrelation time of {memory:.3g}"


def _memory(values: np.ndarray) -> float:
    """How many rows are worth one independent row, by Geyer's initial positive sequence."""
    size = len(values)
    spectrum = np.fft.rfft(values - values.mean(), 2 * size)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: size - size % 2]
    if values.min() == values.max() or covariances[0] <= 0:
        return 1.0
    pairs = covariances.reshape(-1, 2).sum(axis=1) / covariances[0]
    leading = pairs[np.logical_and.accumulate(pairs > 0)]
    return max(1.0, 2 * float(leading.sum()) - 1)
