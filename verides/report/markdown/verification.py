"""What was proved, what was broken and by which run, and what was compared."""

from collections.abc import Iterator, Sequence

from verides.display.words import counted
from verides.experiments.plain import shown
from verides.report import outline, runs
from verides.report.markdown import syntax as md
from verides.report.numbers import figure, rounded
from verides.report.outline import Data

_MOST_RUNS, _MOST_NAMED, _MOST_MET = 12, 40, 60
_SHORT = 40
_GAUGE_REACH, _GAUGE_BAND = 10, 5


def counterexamples(data: Data) -> Iterator[str]:
    found = [each for each in data["properties"] if each["counterexample"]]
    if found:
        yield md.heading(2, "What went wrong")
    for each in found[:_MOST_RUNS]:
        run = each["counterexample"]
        yield md.heading(3, f"Counterexample to “{each['name']}”")
        yield "The last step of this run breaks it."
        yield _steps(run)
        yield md.fenced(run["detail"] + (f"\nsee {run['source']}" if run["source"] else ""))
        for excerpt in runs.excerpts(run):
            yield md.paragraph(md.code(excerpt.place))
            yield md.fenced(excerpt.text)
        if command := runs.replay(run):
            yield "To run it again:"
            yield md.fenced(command, "sh")
    yield md.more(len(found) - _MOST_RUNS)


def _steps(run: Data) -> str:
    rows = (
        (step, time, *(md.code(cell) if step != "…" else cell for cell in rest))
        for step, time, *rest in runs.rows(run)
    )
    return md.table(runs.HEADINGS, rows, (0, 1))


def verification(data: Data) -> Iterator[str]:
    yield md.heading(2, "Verification")
    yield from _properties(data)
    for trial in data["experiments"]:
        yield from _comparisons(data, trial, "verification")
        yield from _trace(trial)
    yield from _remarks(data)


def validation(data: Data) -> Iterator[str]:
    yield md.heading(2, "Validation against data")
    *_, answer = outline.questions(data)
    yield md.paragraph(md.strong(data["standing"]), answer.detail.removeprefix(data["standing"]))
    for trial in data["experiments"]:
        yield from _comparisons(data, trial, "validation")


def _properties(data: Data) -> Iterator[str]:
    groups, assumed = outline.property_groups(data), outline.assumptions(data)
    yield md.heading(3, "Properties")
    yield (
        "Proved holds for every run of any length. Violated comes with the evidence. "
        "Undecided is neither: finding no fault is not a proof."
    )
    if not groups.claims:
        yield "The model makes no claims of its own. Only its contracts were checked."
    for title, listed in zip(("The model's own claim", "Contract"), groups, strict=True):
        rows = (row for alike in listed for row in _rows_of(alike, assumed))
        yield md.table(("Verdict", title, "Method", "Assumes", "Evidence"), rows)
    if assumed:
        yield "What the proofs assume:"
        yield md.numbered(assumed)
    if lines := outline.invariant(data):
        yield "The inductive invariant, which is true at the start and which no event makes false:"
        yield md.fenced("\n".join(lines[:_MOST_MET]))
        yield md.more(len(lines) - _MOST_MET)
    for each in [each for each in data["properties"] if each["witness"]][:_MOST_RUNS]:
        yield md.paragraph(f"A run in which “{each['name']}” comes true:")
        yield _steps(each["witness"])


def _rows_of(alike: Sequence[Data], assumed: list[str]) -> Iterator[tuple[str, ...]]:
    first = alike[0]
    names = [
        f"{each['name']} ({meaning})"
        if (meaning := outline.MEANINGS.get(each["kind"]))
        else each["name"]
        for each in alike
    ]
    if first["verdict"] != "violated" and len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED:,} more"]
    numbers = ", ".join(str(assumed.index(line) + 1) for line in first["assumptions"])
    for place, name in enumerate(names):
        detail = "The same." if place and len(first["detail"]) > _SHORT else first["detail"]
        yield md.badge(first["verdict"]), name, first["method"], numbers, detail


def _comparisons(data: Data, trial: Data, evidence: str) -> Iterator[str]:
    if not (compared := outline.comparisons(trial, evidence)):
        return
    yield md.heading(3, f"Simulated against expected: {trial['name']}")
    sources = outline.sources(compared)
    kept = compared[: _MOST_MET + sum(each["verdict"] != "pass" for each in compared)]
    rows = (
        (
            md.badge(each["verdict"]),
            each["label"],
            outline.estimate(each),
            _expected(each),
            rounded(each["tolerance"]),
            gauge(each),
            outline.KINDS[each["kind"]]
            + (f" ({sources.index(each['source']) + 1})" if each["source"] else ""),
        )
        for each in kept
    )
    headings = ("Verdict", "Measure", "Simulated", "Expected", "Tolerance", "Fit", "From")
    yield md.table(headings, rows, (2, 3, 4))
    if len(kept) < len(compared):
        yield f"And {len(compared) - len(kept):,} more, which all pass."
    yield md.numbered(sources)
    yield md.facts((each["label"], _remark(each)) for each in kept)
    legend = "In the fit, the brackets are the tolerance and the dot is the simulated mean."
    yield md.paragraph(
        legend * any(map(gauge, kept)), *outline.comparison_notes(data, trial, compared)
    )


def _expected(each: Data) -> str:
    error = each["error"]
    return figure(each["expected"], error) + (f" ± {figure(error, error)}" if error else "")


def _remark(each: Data) -> str:
    said = [] if each["verdict"] == "pass" else [each["detail"]]
    if found := each["data"]:
        said.append(f"{counted(found['rows'], 'row')} of {found['file']}; {found['method']}.")
    return " ".join(said)


def gauge(each: Data) -> str:
    """The interval between the brackets of its tolerance, as in `····[···━●━···]····`."""
    if each["mean"] is None or not each["tolerance"]:
        return ""

    def place(value: float | None) -> int:
        offset = ((each["mean"] if value is None else value) - each["expected"]) / each["tolerance"]
        cells = round(max(-_GAUGE_REACH, min(_GAUGE_REACH, offset * (_GAUGE_BAND - 1))))
        if abs(offset) > 1:  # Rounding must not bring it inside.
            cells = max(abs(cells), _GAUGE_BAND + 1) * (1 if offset > 0 else -1)
        return int(cells)

    low, mean, high = (place(each[key]) for key in ("low", "mean", "high"))
    marks = {at: "━" if low <= at <= high else "·" for at in range(-_GAUGE_REACH, _GAUGE_REACH + 1)}
    return md.code("".join((marks | {-_GAUGE_BAND: "[", _GAUGE_BAND: "]", mean: "●"}).values()))


def _trace(trial: Data) -> Iterator[str]:
    if not (table := trial["table"]):
        return
    yield md.heading(3, f"The trace against the expected table: {trial['name']}")
    source = f"Source: {table['source'] or 'not stated'}."
    yield md.paragraph(md.joined(md.badge(table["verdict"]), table["detail"], by=": "), source)
    rows = ((str(number), *map(_cell, row)) for number, row in enumerate(table["rows"], 1))
    yield md.table(("Row", *table["columns"]), rows, range(len(table["columns"]) + 1))


def _cell(cell: Data) -> str:
    found, wanted = (
        "none" if cell[key] is None else shown(cell[key], 12 if cell["agrees"] else 15)
        for key in ("simulated", "expected")
    )
    return found if cell["agrees"] else md.strong(f"{found} (expected {wanted})")


def _remarks(data: Data) -> Iterator[str]:
    firing, ties = data["firing"], data["ties"]
    yield md.heading(3, "Events that never fired")
    if firing["absent"] or not firing["never"]:
        yield md.paragraph(firing["absent"] or "None: every event fired.")
    yield md.facts((each["event"], each["detail"]) for each in firing["never"][:_MOST_NAMED])
    yield md.more(len(firing["never"]) - _MOST_NAMED)
    yield md.heading(3, "Ties that matter")
    yield md.paragraph(ties["summary"])
    rows = (
        (shown(each["time"]), md.code(each["first"]), md.code(each["second"]), each["otherwise"])
        for each in ties["races"]
    )
    yield md.table(("Time", "First", "Second", "In the other order"), rows, (0,))
    yield md.more(ties["more"])
    if data["check_notes"]:
        yield md.heading(3, "Worth a look, though nothing fails")
        yield md.bullets(note[:1].upper() + note[1:] for note in data["check_notes"])
