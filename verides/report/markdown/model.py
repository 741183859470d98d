"""What the model is: its purpose, parts, rules, inputs and measures."""

from collections.abc import Iterator

from verides.report.markdown import syntax as md
from verides.report.numbers import figure
from verides.report.outline import Data

_DIAGRAM = md.Marked("It is in the HTML report, and `verides show SPEC -o model.svg` draws it.")


def model(data: Data) -> Iterator[str]:
    found = data["model"]
    yield md.heading(2, "The model")
    yield from map(md.lines, found["description"].split("\n\n")[1:])
    counts = ", ".join(f"{label} {count:,}" for label, count in found["counts"].items())
    ticks = f"Whole ticks of {figure(found['resolution'])}."
    yield md.facts(
        [
            ("Notation", found["notation"] + (f" ({counts})" if counts else "")),
            ("Diagram", _DIAGRAM if found["diagrams"] else " ".join(found["diagram_notes"])),
            ("Time unit", f"{found['time_unit'] or 'not stated'}. {ticks}"),
            ("Steady state", data["steady_state"]["detail"]),
            ("Horizon", found["horizon_rule"]),
            ("Ties", found["tie_rule"]["text"]),
        ]
    )
    yield from _order(found["tie_rule"]["order"])
    yield from _statements(found)
    if found["settings"]:
        yield md.heading(3, "Parameters")
        rows = (
            (each["name"], md.code(each["value"]), md.code(_default(each)))
            for each in found["settings"]
        )
        yield md.table(("Parameter", "Value", "Changed from"), rows)
    for each in found["components"]:
        yield md.heading(3, each["title"])
        yield md.table([c[:1].upper() + c[1:] for c in each["columns"]], each["rows"])
        yield md.more(each["omitted"])
    yield from _inputs(found)
    yield from _definitions(found)


def _default(setting: Data) -> str:
    return (setting["default"] or "") if setting["changed"] else ""


def _order(stages: list[Data]) -> Iterator[str]:
    def events(stage: Data) -> str:
        more = [f"{stage['omitted']:,} more"] if stage["omitted"] else []
        return "; then ".join([*map(", ".join, stage["events"]), *more])

    yield md.table(("At one instant", "Order"), ((each["stage"], events(each)) for each in stages))


def _statements(found: Data) -> Iterator[str]:
    yield md.heading(3, "What its author states")
    yield md.facts(
        (each["title"], md.joined(*each["answers"] or (md.strong("Open."), each["question"])))
        for each in found["statements"]
    )
    if not all(each["answers"] for each in found["statements"]):
        yield md.paragraph(found["how_to_state"])


def _inputs(found: Data) -> Iterator[str]:
    yield md.heading(3, "Random inputs")
    rows = (
        (
            each["name"] + (f" and {each['count'] - 1:,} more" if each["count"] > 1 else ""),
            md.code(each["law"]),
            *("" if each[key] is None else figure(each[key]) for key in ("mean", "sd")),
            each["unit"],
            _shape(each["plot"]),
            each["source"] or md.strong("open"),
            each["note"],
        )
        for each in found["inputs"]
    )
    headings = ("Input", "Distribution", "Mean", "SD", "Unit", "Shape", "Source", "Note")
    yield md.table(headings, rows, (2, 3))
    yield md.more(found["inputs_omitted"])
    yield from map(md.paragraph, found["input_notes"])
    if not (found["inputs"] or found["input_notes"]):
        yield "None was found."


def _shape(plot: Data | None) -> str:
    if not (plot and plot["points"]):
        return ""
    if plot["kind"] != "density":
        return md.sparkline([y for _, y in plot["points"]], 16)
    return md.sparkline(md.resampled(plot["points"], plot["points"][-1][0], 16))


def _definitions(found: Data) -> Iterator[str]:
    if not found["definitions"]:
        return
    yield md.heading(3, "Measures")
    rows = (
        (
            each["name"] + (f" ({each['count']:,})" if each["count"] > 1 else ""),
            each["unit"],
            md.code(each["formula"] or ""),
            each["definition"],
        )
        for each in found["definitions"]
    )
    yield md.table(("Measure", "Unit", "Formula", "Definition"), rows)
    yield md.more(found["definitions_omitted"])
