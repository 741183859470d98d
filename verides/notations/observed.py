"""Observations of the real system, from a CSV file, as an expected value with its own error."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from attrs import field, frozen

from verides.authoring.mistakes import NotationError, here, vet_name, vet_word
from verides.experiments import Expect, interval
from verides.experiments.student import critical_value

FEWEST_BATCHES, MOST_BATCHES = 5, 30
FEWEST_ROWS = 10
_FEWEST_INDEPENDENT = 60
_MEMORIES_IN_A_BATCH = 10
_LARGEST = 1e150
_SUMMARY = re.compile(r"(.* |sub-?)?(totals?|sum|average|mean):?", re.IGNORECASE)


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
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Data:
    """Expect the mean of a column, whose rows are in the order in which they were observed.

    `by` names a column that tells independent periods apart, such as days. Each is then to the
    data what a replication is to the model. A relative path starts at the caller's folder.
    """
    from verides.flow.sheets import remembered

    vet_name(column, "the column of observations")
    if decimal is not None:
        vet_word("decimal", decimal, (".", ","))
    caller = Path(here().rpartition(":")[0])
    path = caller.parent / file if caller.is_file() else Path(file)
    mean, header, facts = remembered(_summed_up, path, column, by, decimal, encoding)
    return Data(mean, tolerance, source or f"{header} in {path.name}", relative=relative, **facts)


def _summed_up(
    path: Path, column: str, by: str | None, decimal: str | None, encoding: str
) -> tuple[float, str, dict[str, Any]]:
    """The mean, the column's header, and the other fields of `Data`."""
    from verides.flow.columns import decimal_mark
    from verides.flow.sheets import Sheet, digest_of

    sheet = Sheet(path, column, encoding, "the observations, with column=")
    cells = sheet.column(column)
    numbers = cells.numbers(decimal or decimal_mark([cells], sheet.delimiter))
    if abs(largest := max(numbers, key=abs)) > _LARGEST:
        raise cells.refusal(cells.cells[numbers.index(largest)], "which is too large")
    values = np.array(numbers, dtype=float)
    if (at := _summary_row([row[0].strip() for row in sheet.rows], values)) is not None:
        problem = "this row looks like a total or an average of the others. Delete it"
        raise NotationError(problem, f"{path}, row {sheet.numbers[at]}")
    if by is None:
        mean, (error, runs, method) = float(values.mean()), error_in_sequence(values)
    else:
        vet_name(by, "the column of periods")
        periods = sheet.column(by)
        if "" in periods.cells:
            raise periods.refusal("", "but every row belongs to a period")
        _, period = np.unique(periods.cells, return_inverse=True)
        means = (np.bincount(period, values) / np.bincount(period)).tolist()
        if len(means) < 2:
            problem = f"`{periods.header}` is the same in every row. Leave out by="
            raise NotationError(problem, str(path))
        mean, error, runs = float(np.mean(means)), _half_width(means), len(means)
        method = f"the means of {runs:,} periods"
    origin = {"file": path, "sha256": digest_of(path) or "", "rows": len(values)}
    return mean, cells.header, {"error": error, "runs": runs, "method": method, **origin}


def _summary_row(labels: Sequence[str], values: np.ndarray) -> int | None:
    """A label that recurs is a category, and not a summary."""
    for label, uses in Counter(filter(_SUMMARY.fullmatch, labels)).items():
        if uses == 1:
            return labels.index(label)
    is_sum = math.isclose(values[-1], values[:-1].sum()) and len(set(values[:-1])) > 3
    return len(values) - 1 if is_sum and values[-1] > values[:-1].max() > 0 else None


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
