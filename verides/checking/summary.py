"""A check in a few lines: what fails comes first, and what is routine is folded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from attrs import evolve

from verides import display
from verides.checking.evidence import Script
from verides.checking.properties import Kind
from verides.checking.remarks import Remarks
from verides.checking.verdicts import Judgement, Verdict, grounds, overall
from verides.display import Blocks, Cell, More, Note, Section, Table, Text, first
from verides.display.words import figure

_MOST_ROWS = {Verdict.VIOLATED: 16, Verdict.UNDECIDED: 8, Verdict.PROVED: 20}
_MANY_ERRORS, _MOST_STORIES, _MOST_RACES = 4, 2, 3
_HOW_DECIDED = attrgetter("kind", "method")


def tally(results: Sequence[Judgement]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts[verdict])


def of_check(results: Sequence[Judgement], remarks: Remarks, seconds: float, full: bool) -> Blocks:
    yield property_table(results, full)
    yield from first(_violated(results, full), "violation", full, _MOST_STORIES)
    yield from grounds(results, full)
    yield from of_remarks(remarks, full)
    yield from first(_undecided(results), "reason", full, _MOST_STORIES)
    yield display.Verdict(overall(results), f"{tally(results)}, in {seconds:.2f} s.")


def of_remarks(remarks: Remarks, full: bool) -> Blocks:
    if remarks.races:
        rows = [(figure(race.time), *race.calls, race.otherwise) for race in remarks.races]
        headings = "time", "goes first", "before", "the other way round"
        table = Table(headings, first(rows, "pair", full, _MOST_RACES), [0])
        yield Section("Ties whose order matters", [table])
    yield from map(Note, evolve(remarks, races=()))


def property_table(results: Sequence[Judgement], full: bool) -> Table:
    rows: list[Sequence[Cell] | More] = []
    for verdict, most in _MOST_ROWS.items():
        lines = list(_lines([each for each in results if each.verdict is verdict], full))
        shown = lines if full or len(lines) <= most + 1 else lines[:most]
        rows += [(verdict, name, how) for name, how, _ in shown]
        if rest := sum(size for *_, size in lines[len(shown) :]):
            rows.append(More(rest, verdict, verdict))
    return Table(("verdict", "property", "method"), rows, verdicts=0)


def _lines(results: Sequence[Judgement], full: bool) -> Iterator[tuple[str, str, int]]:
    """A large model has an error property for each of its events: those share a line."""
    for (kind, method), group in groupby(results, _HOW_DECIDED):
        names, verdict = [result.name for result in group], results[0].verdict
        how = "" if verdict is Verdict.UNDECIDED else method
        is_routine = kind is Kind.ERROR and verdict is not Verdict.VIOLATED
        if is_routine and not full and len(names) > _MANY_ERRORS:
            yield f"{names[0]} and {len(names) - 1:,} more", how, len(names)
        else:
            yield from ((name, how, 1) for name in names)


def _undecided(results: Sequence[Judgement]) -> Iterator[Section]:
    alike: dict[str, list[str]] = {}
    for result in results:
        if result.verdict is Verdict.UNDECIDED:
            alike.setdefault(result.detail, []).append(result.name)
    for detail, names in alike.items():
        others = f" and {len(names) - 1:,} more are" if len(names) > 1 else " is"
        yield Section(f'"{names[0]}"{others} undecided', [Text(detail)])


def _violated(results: Sequence[Judgement], full: bool) -> Iterator[Section]:
    shown: dict[Script, str] = {}
    for result in results:
        if result.verdict is Verdict.VIOLATED:
            trace = result.counterexample
            story: Blocks = trace.blocks(full) if trace else [Text(result.detail)]
            if trace and shown.setdefault(trace.script, result.name) != result.name:
                story = [Text(f'by the same run as "{shown[trace.script]}"\n{trace.ending}')]
            yield Section(f'"{result.name}" is violated', [*story])
