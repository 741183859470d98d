"""A run that shows something, as rows of text, for the forms that cannot step through it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from verides.display.words import call, counted, cut
from verides.experiments.plain import shown

HEADINGS = ("Step", "Time", "Event", "Drew", "Field", "Before", "After")
_FIRST_STEPS, _LAST_STEPS = 8, 24
_LONGEST_VALUE = 160


class Excerpt(NamedTuple):
    place: str
    text: str


def rows(run: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    """One for each changed field. The middle of a long run is left out, and says so."""
    steps = (run.get("stepper") or run)["steps"]
    if len(steps) > _FIRST_STEPS + _LAST_STEPS + 1:
        steps = steps[:_FIRST_STEPS] + steps[-_LAST_STEPS:]
    previous = 0
    for step in steps:
        if (gap := step["step"] - previous - 1) > 0:
            yield ("…", "", f"({counted(gap, 'step')} not shown)", "", "", "", "")
        previous = step["step"]
        event = "; ".join(step.get("told", ())) or call(step["event"], step["arguments"])
        drew = ", ".join(f"{draw['stream']} = {draw['value']}" for draw in step["draws"])
        lead = f"{step['step']:,}", shown(step["time"]), _cut(event), _cut(drew)
        for change in step["changes"] or [dict.fromkeys(("field", "before", "after"), "")]:
            yield (*lead, change["field"], _cut(change["before"]), _cut(change["after"]))
            lead = "", "", "", ""


def _cut(text: str) -> str:
    return cut(text, _LONGEST_VALUE)


def excerpts(run: Mapping[str, Any]) -> Iterator[Excerpt]:
    """The source of what was broken, and of the event that broke it. `>` marks the lines."""
    if not (stepper := run.get("stepper")):
        return
    wanted = [stepper["failure"]["excerpt"], *(step["excerpt"] for step in stepper["steps"][-1:])]
    for index in dict.fromkeys(index for index in wanted if index is not None):
        found = stepper["excerpts"][index]
        width = len(str(found["first_line"] + len(found["lines"])))
        lines = (
            f"{'>' if number in found['marked'] else ' '} {number:{width}} | {line}".rstrip()
            for number, line in enumerate(found["lines"], found["first_line"])
        )
        line = min(found["marked"], default=found["first_line"])
        yield Excerpt(f"{found['file']}:{line}", "\n".join(lines))


def replay(run: Mapping[str, Any]) -> str | None:
    return run["stepper"]["replay"] if run.get("stepper") else None
