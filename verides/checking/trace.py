"""A run as the reference kernel replayed it: a counterexample, or a witness."""

from enum import Enum
from typing import Any, NamedTuple

from attrs import field, frozen

from verides.checking.evidence import Script
from verides.checking.script_format import script_to_json
from verides.display import Blocks, Cell, Displayed, More, Table, Text, ends
from verides.display.words import counted, figure, some
from verides.kernel.fields import Change, altered, brief, said
from verides.kernel.places import Place
from verides.kernel.violation import Drawn

_FIRST_ROWS, _LAST_ROWS = 4, 16
_MOST_ITEMS = 6


class Step(NamedTuple):
    number: int
    """0 for the start, and then 1 for the first event."""
    time: float
    event: str
    arguments: tuple[Any, ...]
    draws: tuple[Drawn, ...]
    changes: tuple[Change, ...]
    place: Place | None
    told: tuple[str, ...] = ()
    """What happened, where a notation has words of its own for that."""
    aside: bool = False
    """Whether it is about others than the run's end is, so that a summary drops it first."""

    @property
    def call(self) -> str:
        return call(self.event, self.arguments)

    def cells(self, full: bool = True) -> tuple[Cell, ...]:
        """Its row of the table, under `COLUMNS`."""
        most = None if full else _MOST_ITEMS
        draws = [f"{stream} = {_shown(value)}" for stream, value in self.draws]
        changes = [altered(*change) for change in self.changes]
        moment = str(self.number), _shown(self.time), some(self.told, most) or self.call
        return *moment, some(draws, most), some(changes, most)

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
            **({"told": list(self.told)} if self.told else {}),
        }


COLUMNS = ("step", "time", "event", "draws", "changes")


@frozen(repr=False)
class Trace(Displayed):
    name: str
    """The property that its last step breaks or, for a `sometimes` claim, makes true."""
    detail: str
    place: Place | None
    steps: tuple[Step, ...]
    """Every step, except that a very long run keeps only its first and last ones."""
    script: Script
    moments: tuple[Any, ...] = field(default=(), eq=False, repr=False)
    """The `Moment` of each step, from which a report shows its state and its calendar."""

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

    def _gist(self) -> str:
        return f"to {self.name!r}: {counted(self.events, 'event')}, until time {figure(self.time)}"

    def blocks(self, full: bool = False) -> Blocks:
        yield table_of(self.steps, full)
        yield Text(self.ending)

    @property
    def ending(self) -> str:
        """What the last step shows, and where to look in the source."""
        last = self.steps[-1]
        lines = [self.detail, *([f"see {self.place}"] if self.place else [])]
        if last.place and last.place != self.place and not last.told:
            lines.append(f"{last.event} is defined at {last.place}")
        return "\n".join(lines)


def table_of(run: tuple[Step, ...], full: bool) -> Table:
    if not full and len(run) > _FIRST_ROWS + _LAST_ROWS:
        run = tuple(step for step in run if not step.aside)
    shown = ends(run, "step", full, _FIRST_ROWS, _LAST_ROWS)
    steps = [step for step in shown if not isinstance(step, More)]
    cells = [step.cells(full) for step in steps]
    kept = [at for at in range(len(COLUMNS)) if any(row[at] for row in cells)]
    rows: list[list[Cell] | More] = []
    expected = 0
    for step, row in zip(steps, cells, strict=True):
        if step.number > expected:
            rows.append(More(step.number - expected, "step"))
        rows.append([row[at] for at in kept])
        expected = step.number + 1
    return Table([COLUMNS[at] for at in kept], rows, [0, 1])


def call(event: str, arguments: tuple[Any, ...]) -> str:
    return f"{event}({', '.join(map(_shown, arguments))})" if arguments else event


def _shown(value: Any) -> str:
    return f"{value:.14g}" if isinstance(value, float) else said(value)


def named(value: Any) -> str:
    """Briefly, and a member of an enum as the model spells it."""
    if isinstance(value, Enum) and value.name:
        return f"{type(value).__name__}.{value.name}"
    return brief(value)
