"""What a report says and how it is grouped, whatever its format. All is plain text and data."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from verides.display.words import counted
from verides.report.numbers import figure, half_width, percent
from verides.validation import laws, theory
from verides.validation.targets import Kind
from verides.validation.verdicts import WORST_FIRST

Data = Mapping[str, Any]

KINDS = {
    "spec": "stated value",
    "trace": "hand trace",
    "formula": "formula",
    "chain": "its own chain",
    "law": "law",
    "data": "observations",
}
MEANINGS = {
    "settled": "whenever an instant has settled",
    "at_end": "when nothing can fire again",
    "sometimes": "in some run",
    "recoverable": "can always be made true again",
}
MEASURE_KINDS = {
    "observation": "mean of observations",
    "average": "time average",
    "count": "total per run",
}
_CLAIMS = ("invariant", "always", *MEANINGS)
_ANY_WORST_FIRST = ("violated", "fail", "undecided", "inconclusive", "proved", "pass")
_PARTS = {
    "warmup": "warm-up",
    "convergence": "convergence",
    "path": "sample path",
    "histograms": "histograms",
    "unfinished": "unfinished",
}
_DEFAULT_TOLERANCES = (
    f"Where the spec states none, the tolerance is {theory.TOLERANCE:.0%}, or "
    f"{theory.TOLERANCE_OF_FLOWS:.0%} for a utilization or a throughput, and near zero "
    f"{theory.NEGLIGIBLE:g} of the measure's scale; for a terminating run it is "
    f"{theory.FROM_THE_START} times that. A law that holds in every run gets {laws.TOLERANCE:.0%}."
)


class Answer(NamedTuple):
    """To one of the questions that a reader asks first."""

    question: str
    answer: str
    verdict: str
    """pass, fail or inconclusive; open where there was nothing to decide it with."""
    detail: str


class PropertyGroups(NamedTuple):
    """Worst first. Properties that rest on the same evidence share a list."""

    claims: list[list[Data]]
    contracts: list[list[Data]]


def questions(data: Data) -> tuple[Answer, Answer, Answer]:
    return _of_rules(data), _of_theory(data), _of_observations(data)


def _of_rules(data: Data) -> Answer:
    found = Counter(each["verdict"] for each in data["properties"])
    verdict = "fail" if found["violated"] else "inconclusive" if found["undecided"] else "pass"
    rest = [f"{found[each]:,} {each}" for each in ("violated", "undecided") if found[each]]
    answer = ", ".join([f"{found['proved']:,} of {found.total():,} proved", *rest])
    detail = "A proof covers every run of any length."
    return Answer("Does it keep its rules?", answer, verdict, detail)


def _of_theory(data: Data) -> Answer:
    question = "Does it give what is expected?"
    tallies = {kind: Counter(tally) for kind, tally in data["evidence"].items() if kind != "data"}
    if not (found := sum(tallies.values(), Counter[str]())):
        broke = any("violation" in trial for trial in data["experiments"])
        why = "A simulation broke a contract." if broke else "No value was stated or found."
        return Answer(question, "Nothing was compared", "open", why)
    rest = [f"{found[each]:,} {each.outcome}" for each in WORST_FIRST[:-1] if found[each]]
    answer = ", ".join([f"{found['pass']:,} of {found.total():,} met", *rest])
    parts = (f"{n.total():,} with {Kind(kind).against}" for kind, n in tallies.items())
    return Answer(question, answer, worst(found), f"Compared: {', '.join(parts)}.")


def _of_observations(data: Data) -> Answer:
    question = "Does it match the real system?"
    if data["validated_against_data"]:
        return Answer(question, "Validated against data", "pass", data["standing"])
    verdict, detail = "open", "That takes observations of the system itself, and none were given."
    if tally := data["evidence"].get("data"):
        verdict, detail = "fail" if tally["fail"] else "inconclusive", data["standing"]
    return Answer(question, "Not validated against data", verdict, detail)


def worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=_ANY_WORST_FIRST.index)


def worst_first(judged: Iterable[Data]) -> list[Data]:
    return sorted(judged, key=lambda each: _ANY_WORST_FIRST.index(each["verdict"]))


def claims(data: Data) -> list[Data]:
    """What the model says of itself, as against the contracts that its code and types bring."""
    return worst_first(each for each in data["properties"] if each["kind"] in _CLAIMS)


def property_groups(data: Data) -> PropertyGroups:
    contracts = worst_first(each for each in data["properties"] if each["kind"] not in _CLAIMS)
    return PropertyGroups(_grouped(claims(data)), _grouped(contracts))


def _grouped(properties: Iterable[Data]) -> list[list[Data]]:
    groups: dict[tuple[str, ...], list[Data]] = {}
    for each in properties:
        evidence = (each["verdict"], each["method"], each["detail"], *each["assumptions"])
        groups.setdefault(evidence, []).append(each)
    return list(groups.values())


def assumptions(data: Data) -> list[str]:
    return _once(line for each in data["properties"] for line in each["assumptions"])


def invariant(data: Data) -> list[str]:
    return _once(line for each in data["properties"] for line in each["invariant"])


def comparisons(trial: Data, evidence: str) -> list[Data]:
    """Those that count as `verification`, or as `validation`. A broken run has none."""
    if "violation" in trial:
        return []
    return worst_first(each for each in trial["comparisons"] if each["evidence"] == evidence)


def sources(compared: Iterable[Data]) -> list[str]:
    return _once(each["source"] for each in compared if each["source"])


def comparison_notes(data: Data, trial: Data, compared: Iterable[Data] | None = None) -> list[str]:
    """How to read a table of comparisons: by default, all those of the trial."""
    compared = list(trial["comparisons"] if compared is None else compared)
    if trial["exact"]:
        notes = ["The run drew nothing at random, so its values are compared as they are."]
    else:
        notes = [
            "An interval passes inside the tolerance and fails wholly outside it. "
            f"Each is a Student-t interval at {percent(trial['interval_confidence'])} or more. Of "
            f"the {counted(data['sampled_comparisons'], 'comparison')} that this report attempts, "
            f"the stated ones hold together with {percent(trial['experiment']['confidence'])} "
            "confidence, and so do the automatic ones, however often replications were added."
        ]
    if any(each["error"] for each in compared):
        notes.append(
            "Where the expected value has an error of its own, that is shown at 95%. It is also "
            "carried to this confidence and added to the simulated interval, which is therefore "
            "wider than the simulation's own."
        )
    if not all(each["stated"] for each in compared):
        notes.append(_DEFAULT_TOLERANCES)
    if any(each["kind"] == "law" for each in compared):
        notes.append(
            "A law “a by b” holds a against what b implies for it, paired by replication and "
            "for each unit of time. One that holds exactly is shown without those left inside, or "
            "for the runs that left nobody, so its figure is no estimate of a."
        )
    return notes


def observed_files(data: Data) -> dict[str, str]:
    """The SHA-256 of each file of observations, without which the report cannot be made again."""
    found = (each["data"] for trial in data["experiments"] for each in trial["comparisons"])
    return {each["file"]: each["sha256"] for each in found if each}


def design(trial: Data) -> str:
    """What was run, beyond its warm-up, length and replications."""
    events = counted(trial["events"], "event")
    said = [f"The {trial['engine']} engine fired {events} with every contract on"]
    said[0] += "." if trial["exact"] else f", from seed {trial['experiment']['seed']}."
    endings = {"empty": "The calendar emptied", "model": "The model stopped itself"}
    for stop, words in endings.items():
        if runs := trial["stops"].get(stop):
            said.append(f"{words} in {counted(runs, 'run')}.")
    return " ".join(said)


def not_shown(trial: Data) -> dict[str, list[str]]:
    """The parts of an experiment that have nothing to show, by the reason."""
    missing: dict[str, list[str]] = {}
    for key, title in _PARTS.items():
        if why := trial[key]["absent"]:
            missing.setdefault(why, []).append(title)
    return missing


def measure_kind(found: Data, trial: Data) -> str:
    if found["kind"] == "average" and trial["design"]["kind"] == "untimed":
        return "final value"
    return str(MEASURE_KINDS.get(found["kind"], found["kind"]))


def estimate(found: Data) -> str:
    half = half_width(found)
    return figure(found["mean"], half) + (f" ± {figure(half, half)}" if half else "")


def unit(kind: str, time_unit: str) -> str:
    """Of a key measure."""
    units = {"time": time_unit, "rate": f"per {time_unit or 'unit of time'}", "count": "per run"}
    return units.get(kind, "")


def units(data: Data) -> dict[str, str]:
    """Of the measures for which one is known."""
    time_unit = data["model"]["time_unit"]
    key = data["key_measures"]["measures"]
    return {each["measure"]: unit(each["unit"], time_unit) for each in key}


def limits(data: Data) -> list[str]:
    """What the report does not show."""
    scope = " at these parameters" if data["model"]["parameters"] else ""
    found = [
        f"{data['standing']} Proofs, and agreement with a formula, a law or the model's own "
        "chain, are verification: they show that it does what its spec says. Whether that "
        "describes the real system is for observations, and those who know the system, to tell.",
        "Data that was used to build or tune the model does not test it. The report cannot tell "
        "whether this was held out." * ("data" in data["evidence"]),
        f"Every verdict is for this model{scope} only.",
        "An interval covers random error. It does not cover a warm-up that is too short, a system "
        "that never settles, or a wrong input distribution.",
        "A mean of observations leaves out whatever was unfinished when a run stopped.",
    ]
    return [line for line in found if line]


def _once(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(lines))
