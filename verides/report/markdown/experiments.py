"""Each experiment's design and what it saw, with a line of bars where the page has a plot."""

from collections.abc import Iterator
from itertools import islice

from verides.display.words import counted
from verides.experiments.plain import shown
from verides.report import outline
from verides.report.markdown import syntax as md
from verides.report.numbers import figure, half_width, percent, rounded
from verides.report.outline import Data

_MOST_MEASURES = 100
_BARS = 32


def experiment(data: Data, trial: Data) -> Iterator[str]:
    is_named = data["experiments"][1:] or trial["name"] != "main"
    yield md.heading(2, f"Experiment: {trial['name']}" if is_named else "Experiment")
    yield md.paragraph(trial["purpose"])
    yield _design(trial["design"])
    yield md.paragraph(outline.design(trial))
    yield from (md.lines(f"Note: {note}") for note in trial["notes"])
    if trial["exhausted"]:
        said = f"The budget of {trial['exhausted']} is too small to decide every comparison."
        yield md.paragraph(md.strong(said))
    if broken := trial.get("violation"):
        said = f"Replication {broken['replication']} broke “{broken['contract']}”"
        yield md.paragraph(md.strong(f"{said} at time {shown(broken['time'])}."))
        yield md.fenced(broken["detail"])
        yield "No measure is reported, since a broken model's figures mean nothing."
        return
    yield from _measures(trial)
    if untested := trial["untested"]:
        yield f"{counted(len(untested), 'comparison')} could not be made on these runs:"
        yield md.facts((each["label"], each["detail"]) for each in untested)
    for key, (title, part) in _PARTS.items():
        if not trial[key]["absent"]:
            yield md.heading(3, title)
            yield from part(trial[key])
    missing = outline.not_shown(trial).items()
    yield from (md.paragraph(f"Not shown ({', '.join(parts)}): {why}") for why, parts in missing)


def _design(design: Data) -> str:
    start = "; ".join(design["initial_events"])
    settings = {"warmup": "Warm-up", "length": "Length", "replications": "Replications"}
    return md.facts(
        [
            ("Kind", f"{design['kind']}. {design['why']}"),
            ("Initial state", md.joined(md.code(design["initial_state"]), start, by=", with ")),
            *((name, f"{design[k]['text']}. {design[k]['why']}") for k, name in settings.items()),
        ]
    )


def _measures(trial: Data) -> Iterator[str]:
    if not (measures := trial["measures"]):
        yield "The model recorded no measures."
        return
    mean = "Mean"
    if any(map(half_width, measures.values())):
        mean += f" ± {percent(trial['experiment']['confidence'])} interval"
    rows = (
        (
            name,
            outline.measure_kind(found, trial),
            measured(found, name in trial["drifting"]),
            *(_figure(found.get(key)) for key in ("min", "max", "count")),
        )
        for name, found in islice(measures.items(), _MOST_MEASURES)
    )
    headings = ("Measure", "Meaning", mean, "Least", "Most", "Observations")
    yield md.table(headings, rows, range(2, 6))
    yield md.more(len(measures) - _MOST_MEASURES)


def measured(found: Data, is_drifting: bool) -> str:
    if not is_drifting:
        return outline.estimate(found)
    return "keeps growing" if found["mean"] is None else f"{outline.estimate(found)}, and growing"


def _figure(value: float | None) -> str:
    return "" if value is None else figure(value)


def _rough(value: float | None) -> str:
    return "" if value is None else rounded(value)


def _warmup(part: Data) -> Iterator[str]:
    rows = (
        (
            each["measure"],
            _rough(each["values"][0]),
            md.sparkline(each["values"], _BARS),
            _rough(each["values"][-1]),
            _rough(each["level"]),
        )
        for each in part["series"]
    )
    span = f"From time {_rough(part['start'])} to {_rough(part['times'][-1])}"
    yield md.table(("Measure", "First", span, "Last", "Estimate"), rows, (1, 3, 4))
    yield md.paragraph(f"Means over {counted(part['reps'], 'replication')}.", part["finding"])


def _convergence(part: Data) -> Iterator[str]:
    def row(measure: str, points: list[list[float]]) -> tuple[str, ...]:
        found = [dict(zip(("n", "mean", "low", "high"), each, strict=True)) for each in points]
        found = [each for each in found if half_width(each) is not None] or found
        first, last = (f"{outline.estimate(e)} at {e['n']:,}" for e in (found[0], found[-1]))
        return measure, first, md.sparkline([half_width(each) for each in found], _BARS), last

    rows = (row(each["measure"], each["points"]) for each in part["series"] if each["points"])
    width = f"Width of the {percent(part['confidence'])} interval"
    yield md.table(("Measure", "With the fewest runs", width, "With all"), rows, (1, 3))


def _path(part: Data) -> Iterator[str]:
    rows = (
        (
            each["measure"],
            md.sparkline(md.resampled(each["points"], part["end"], 40), 40),
            *(_rough(pick(value for _, value in each["points"])) for pick in (min, max)),
        )
        for each in part["series"]
        if each["points"]
    )
    span = f"From {part['axis']} {_figure(part['start'])} to {_figure(part['end'])}"
    yield md.table(("Measure", span, "Least", "Most"), rows, (2, 3))
    events = counted(part["events"], "event")
    yield f"{events} of replication {part['replication']}. {md.more(part['more'])}".rstrip()


def _histograms(part: Data) -> Iterator[str]:
    shares = list(dict.fromkeys(share for each in part["series"] for share in each["quantiles"]))
    rows = (
        (
            each["measure"],
            each["weighted"],
            _rough(each["edges"][0] + each["whole"] / 2),
            md.sparkline(each["shares"], _BARS),
            _rough(each["edges"][-1] - each["whole"] / 2),
            f"{each['beyond']:.2%}" if each["beyond"] else "",
            *(_rough(each["quantiles"].get(share)) for share in shares),
        )
        for each in part["series"]
    )
    quantiles = [f"p{float(share) * 100:g}" for share in shares]
    headings = ("Measure", "Share of", "From", "Histogram", "To", "Above", *quantiles)
    yield md.table(headings, rows, (2, *range(4, len(headings))))
    yield md.paragraph(part["basis"])
    yield md.more(part["more"])


def _unfinished(part: Data) -> Iterator[str]:
    yield md.paragraph(part["summary"])
    rows = [
        (
            each["measure"],
            *(_figure(each[key]) for key in ("mean", "max", "finished")),
            "" if each["share"] is None else f"{_rough(100 * each['share'])}%",
        )
        for each in part["levels"]
    ]
    rows += [(f"pending {e['event']}", _rough(e["mean"]), "", "", "") for e in part["pending"]]
    headings = ("At the end of a run", "Mean", "Most", "Finished", "Share unfinished")
    yield md.table(headings, rows, range(1, 5))


_PARTS = {
    "warmup": ("Warm-up", _warmup),
    "convergence": ("Convergence", _convergence),
    "path": ("A sample path", _path),
    "histograms": ("Histograms", _histograms),
    "unfinished": ("What was unfinished", _unfinished),
}


def sensitivity(data: Data) -> Iterator[str]:
    found = data["sensitivity"]
    yield md.heading(2, "Sensitivity")
    if found["absent"]:
        yield md.paragraph(found["absent"])
        return
    yield md.bullets(found["findings"])
    names = list(found["baseline"])
    rows = [["(baseline)", "", *map(_rough, found["baseline"].values()), ""]]
    for parameter in found["parameters"]:
        for point in parameter["points"]:
            effects = (_effect(point["effects"].get(name)) for name in names)
            remark = "" if point["status"] == "ok" else point["detail"] or point["status"]
            rows.append([parameter["name"], point["change"], *effects, remark])
    yield md.table(("Varied", "By", *names, "Remark"), rows, range(1, len(names) + 2))
    legend = (
        "Each figure is a change from the baseline; in brackets, one that chance could explain."
    )
    yield md.paragraph(found["method"], legend, *found["left_out"])


def _effect(effect: Data | None) -> str:
    if not effect or effect["difference"] is None:
        return ""
    share = effect["relative"]
    change = f"{effect['difference']:+.3g}" if share is None else f"{share:+.1%}"
    return change if effect["clear"] or not effect["difference"] else f"({change})"
