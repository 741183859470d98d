"""The arguments and options that commands share."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import click

from verides.cli.signatures import Argument, Option
from verides.cli.terminal import SPEC_FILE, note
from verides.files.recording import recording
from verides.kernel.errors import VeridesError

if TYPE_CHECKING:
    from verides.checkpoints import Checkpoint
    from verides.notations import Spec

_OUTPUTS = ("output", "save", "certificate")
"""The options that name files to write."""


class EngineChoice(enum.Enum):
    AUTO = "auto"
    NATIVE = "native"
    REFERENCE = "reference"


class RowChoice(enum.Enum):
    MEASURE = "measure"
    POINT = "point"
    REPLICATION = "replication"


def _whole(text: str | int) -> int:
    """Counts may be typed as 1e6 or 1_000_000."""
    try:
        return int(text)
    except ValueError:
        if not float(text).is_integer():
            raise
        return int(float(text))


def count(text: str | int) -> int:
    try:
        return _whole(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a whole number") from None


Source: TypeAlias = Annotated[
    str, Argument(metavar="SPEC", help="A .py, .toml or .pnml file, or a queue like M/M/3.")
]
Parameters: TypeAlias = Annotated[
    list[str] | None, Argument(metavar="NAME=VALUE", help="Set a model's parameter.")
]
Named: TypeAlias = Annotated[
    str | None, Option("--experiment", metavar="NAME", help="One of the spec's experiments.")
]
Until: TypeAlias = Annotated[float | None, Option(metavar="T", help="Stop at this time.")]
Events: TypeAlias = Annotated[
    int | None, Option(metavar="N", parser=count, help="Stop after this many events.")
]
MaxStates: TypeAlias = Annotated[
    int | None, Option(metavar="N", parser=count, help="Stop after this many states.")
]
Reps: TypeAlias = Annotated[
    int | None, Option(metavar="R", parser=count, help="How many replications to make.")
]
Seed: TypeAlias = Annotated[
    int | None, Option(metavar="S", parser=count, help="The seed; by default the spec's, or 0.")
]
Jobs: TypeAlias = Annotated[
    int | None, Option(metavar="J", parser=count, help="How many cores to use; by default all.")
]
Scheduler: TypeAlias = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Output: TypeAlias = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write a .csv or .json file.")
]
Per: TypeAlias = Annotated[RowChoice, Option(help="What each row of the CSV is for.")]
Engine: TypeAlias = Annotated[
    EngineChoice, Option(help="`auto` is native whenever the model compiles.")
]
Budget: TypeAlias = Annotated[
    float | None, Option(metavar="SECONDS", help="How long the checker may take.")
]
Approximate: TypeAlias = Annotated[
    bool, Option(help="Where nothing exact applies, accept a rough figure for a queue.")
]
Full: TypeAlias = Annotated[
    bool, Option("--all", help="Leave nothing out of the summary, however long.")
]
Json: TypeAlias = Annotated[bool, Option("--json", help="Print one JSON object.")]


@contextmanager
def sparing_inputs() -> Iterator[None]:
    """Refuse to go on if a file that is read meanwhile is one that the command is to write."""
    given = map(click.get_current_context().params.get, _OUTPUTS)
    named = [file for each in given for file in (each if isinstance(each, list) else [each])]
    existing = [file for file in named if file and os.path.isfile(file)]
    with recording() if existing else nullcontext(()) as opened:  # Listening slows Python down.
        yield
    for file in existing:
        if any(os.path.isfile(name) and os.path.samefile(name, file) for name in opened):
            raise VeridesError(f"that would overwrite the input {file}. Name another file.")


def loaded(source: str, parameters: list[str] | None, saved: Checkpoint | None = None) -> Spec:
    from verides.notations import assignments, load

    given = assignments(parameters or ())
    with sparing_inputs():
        if saved:
            from verides.studies.running import as_saved

            spec = as_saved(source, given, saved)
        else:
            spec = load(source, **given)
    if spec.path and (context := click.get_current_context(silent=True)):
        context.meta[SPEC_FILE] = source
    for caution in spec.cautions:
        note(caution)
    return spec


def _share(text: str) -> float:
    number = text.strip()
    try:
        return float(f"{number[:-1].strip()}e-2" if number.endswith("%") else number)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a share, such as 0.05 or 5%") from None


def _warmup(text: str) -> float | str:
    try:
        return "auto" if text.strip().lower() == "auto" else float(text)
    except ValueError:
        raise click.BadParameter(f"a warm-up is a time or auto, not {text!r}") from None


Warmup: TypeAlias = Annotated[
    str | None, Option(metavar="T|auto", help="Clear the statistics after this long.")
]
Precision: TypeAlias = Annotated[
    float | None,
    Option(metavar="P", parser=_share, help="The half-width to reach: 0.05 or 5%."),
]
EventBudget: TypeAlias = Annotated[
    int | None,
    Option(metavar="EVENTS", parser=count, help="The most to spend on that."),
]
Quantiles: TypeAlias = Annotated[
    str | None, Option(metavar="Q,Q", help="Quantiles to estimate, as in 0.5,0.95.")
]


def run_settings(
    warmup: str | None, quantiles: str | None, precision: float | None, budget: int | None
) -> dict[str, Any]:
    return {
        "warmup": None if warmup is None else _warmup(warmup),
        "quantiles": None if quantiles is None else list(map(_share, quantiles.split(","))),
        "precision": precision,
        "budget": budget,
    }
