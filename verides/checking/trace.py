"""A run as the reference kernel replayed it: a counterexample, or a witness."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple

from attrs import frozen

from verides.checking.evidence import Script
from verides.checking.stored import script_to_json
from verides.kernel.violation import Change, Drawn, Place, brief

_FIRST_ROWS, _LAST_ROWS = 10, 30


class Step(NamedTuple):
    number: int
    """0 for the start, and then 1 for the first event."""
    time: float
    event: str
    arguments: tuple[Any, ...]
    draws: tuple[Drawn, ...]
    changes: tuple[Change, ...]
    place: Place | None

    @property
    def call(self) -> str:
        return call(self.event, self.arguments)

    def cells(self) -> tuple[str, ...]:
        """Its row of the table, under `COLUMNS`."""
        draws = (f"{stream} = {_shown(value)}" for stream, value in self.draws)
        changes = (f"{path}: {named(old)} -> {named(new)}" for path, old, new in self.changes)
        return str(self.number), _shown(self.time), self.call, ", ".join(draws), ", ".join(changes)

    def to_json(self) -> dict[str, Any]:
        return {
            "step": self.number,
            "time": self.time,
            "event": self.event,
            "arguments": [brief(argument) for argument in self.arguments],
            "draws": [{"stream": stream, "value": brief(value)} for stream, value in self.draws],
            "changes": [
                {"field": path, "before": named(old), "after": named(new)}
                for path, old, new in self.changes
            ],
            "source": str(self.place) if self.place else None,
        }


COLUMNS = ("step", "time", "event", "draws", "changes")


@frozen
class Trace:
    name: str
    """The property that its last step breaks or, for a `sometimes` claim, makes true."""
    detail: str
    place: Place | None
    steps: tuple[Step, ...]
    """Every step, except that a very long run keeps only its first and last ones."""
    script: Script

    @property
    def events(self) -> int:
        return self.steps[-1].number

    @property
    def time(self) -> float:
        return self.steps[-1].time

    def to_json(self) -> dict[str, Any]:
        """The table for people, and the script from which `replay` runs it again."""
        return {
            **script_to_json(self.name, self.script),
            "detail": self.detail,
            "source": str(self.place) if self.place else None,
            "time": self.time,
            "steps": [step.to_json() for step in self.steps],
        }

    def __str__(self) -> str:
        steps = self.steps
        if len(steps) > 2 * (_FIRST_ROWS + _LAST_ROWS):
            steps = steps[:_FIRST_ROWS] + steps[-_LAST_ROWS:]
        widths = [
            max(map(len, column)) for column in zip(COLUMNS, *map(Step.cells, steps), strict=True)
        ]
        lines = [row if isinstance(row, str) else _aligned(row, widths) for row in _rows(steps)]
        return "\n".join([*lines, self.ending])

    @property
    def ending(self) -> str:
        """What the last step shows, and where to look in the source."""
        last = self.steps[-1]
        lines = [self.detail, *([f"see {self.place}"] if self.place else [])]
        if last.place and last.place != self.place:
            lines.append(f"{last.event} is defined at {last.place}")
        return "\n".join(lines)


def call(event: str, arguments: tuple[Any, ...]) -> str:
    return f"{event}({', '.join(map(_shown, arguments))})" if arguments else event


def _rows(steps: tuple[Step, ...]) -> Iterator[tuple[str, ...] | str]:
    yield COLUMNS
    expected = 0
    for step in steps:
        if step.number > expected:
            yield f"... {step.number - expected:,} steps are not shown"
        expected = step.number + 1
        yield step.cells()


def _aligned(cells: tuple[str, ...], widths: list[int]) -> str:
    return "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)).rstrip()


def _shown(value: Any) -> str:
    return f"{value:.14g}" if isinstance(value, float) else named(value)


def named(value: Any) -> str:
    """Briefly, and a member of an enum as the model spells it."""
    if isinstance(value, Enum) and value.name:
        return f"{type(value).__name__}.{value.name}"
    return brief(value)
