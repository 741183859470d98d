"""STRESS-DES and NASA's credibility factors, answered from the rest of a report's data.

The headings of STRESS-DES are from Monks, Currie, Onggo, Robinson, Kunc and Taylor (2019), Journal
of Simulation 13(1). The eight factors are those of NASA-STD-7009A.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from verides.display.words import counted, in_brief
from verides.validation.targets import Kind
from verides.validation.verdicts import Verdict

Data: TypeAlias = Mapping[str, Any]
_SECTIONS = ("Objectives", "Logic", "Data", "Experimentation", "Implementation", "Code access")
_MOST_NAMED = 8


class _Item(NamedTuple):
    number: str
    title: str
    answer: Iterable[str]
    needed: str = ""
    """What a person has yet to supply."""

    def to_json(self) -> dict[str, Any]:
        answer = list(filter(None, self.answer))
        return {
            "section": _SECTIONS[int(self.number[0]) - 1],
            "item": self.number,
            "title": self.title,
            "status": "open" if not answer else "partial" if self.needed else "filled",
            "answer": answer,
            "needed": self.needed or None,
        }


def checklist(data: Data) -> dict[str, Any]:
    said = {each["key"]: each["answers"] for each in data["model"]["statements"]}
    sections = (_objectives, _logic, _data, _experimentation, _implementation)
    factors = [
        {"factor": factor, "asks": asks, "evidence": list(filter(None, evidence)), "grade": None}
        for factor, asks, evidence in _factors(data, said)
    ]
    items = [item.to_json() for section in sections for item in section(data, said)]
    return {"stress": items, "nasa": factors}


def _named(names: Iterable[str]) -> str:
    return in_brief(list(dict.fromkeys(names)), _MOST_NAMED)


def _unless(given: Any, needed: str) -> str:
    return "" if given else needed


def _each(data: Data, say: Any) -> list[str]:
    """A line for each experiment, and one line for those of which the same is said."""
    names: dict[str, list[str]] = {}
    for trial in data["experiments"]:
        if text := say(trial):
            names.setdefault(text, []).append(trial["name"])
    if len(data["experiments"]) == 1:
        return list(names)
    return [f"{_named(each)}: {text}" for text, each in names.items()]


def _design(trial: Data, part: str, lead: str) -> str:
    found = trial.get("design", {}).get(part)
    return f"{lead} {found['text']}. {found['why']}".strip() if found else ""


def _objectives(data: Data, said: Data) -> Iterator[_Item]:
    model = data["model"]
    summary = " ".join(model["description"].partition("\n\n")[0].split())
    stated = [*(said["purpose"] or [summary]), *said["conditions"], *said["accuracy"]]
    wanted = {
        "purpose": "the question that the model is to answer",
        "conditions": "the conditions that it covers",
        "accuracy": "the accuracy required",
    }
    missing = "; ".join(text for key, text in wanted.items() if not said[key])
    yield _Item("1.1", "Purpose of the model", stated, missing and f"State {missing}.")
    kinds: Counter[str] = Counter()
    for each in model["definitions"]:
        kinds[each["kind"]] += each["count"]
    tally = ", ".join(f"{kind} {n:,}" for kind, n in kinds.items())
    names = _named(each["name"] for each in model["definitions"])
    outputs = [f"{names}. Each is defined under the model's measures, by kind: {tally}."] * bool(
        kinds
    )
    yield _Item("1.2", "Model outputs", outputs, _unless(kinds, "Say what is to be measured."))
    aims = _each(data, lambda trial: trial["purpose"])
    listed = f"The experiments are: {_named(trial['name'] for trial in data['experiments'])}."
    needed = _unless(aims or said["purpose"], "Say what each experiment is meant to find out.")
    yield _Item("1.3", "Experimentation aims", [listed, *aims], needed)


def _logic(data: Data, said: Data) -> Iterator[_Item]:
    model = data["model"]
    drawn = [f"Drawn from the model itself ({model['notation']})."] * bool(model["diagrams"])
    is_whole = drawn and not model["diagram_notes"]
    needed = _unless(is_whole, "Supply a diagram of the whole model.")
    yield _Item(
        "2.1", "Base model overview diagram", drawn and drawn + model["diagram_notes"], needed
    )
    events = f"Notation: {model['notation']}. Its events are {_named(model['events'])}."
    needed = _unless(model["description"], "Describe in words how the system works.")
    told = ["The spec's own description opens this report."] * bool(model["description"])
    yield _Item("2.2", "Base model logic", [*told, events, model["horizon_rule"]], needed)
    changed = [f"{s['name']} = {s['value']}" for s in model["settings"] if s["changed"]]
    base = "Every experiment runs the base model, with each parameter at its default."
    scenario = f"This scenario differs from the base model in {_named(changed)}."
    needed = "Say why this scenario was chosen." * bool(changed)
    yield _Item("2.3", "Scenario logic", [scenario if changed else base], needed)
    needed = "Explain any rule of scheduling, routing or choice that mimics a real procedure."
    yield _Item("2.4", "Algorithms", [model["tie_rule"]["text"]], needed)
    tables = [
        f"{t['title']}: {_named(row[0] for row in t['rows'])}."
        if t["columns"][0] in ("name", "field", "event", "entity") and not t["omitted"]
        else f"{t['title']}: {len(t['rows']) + t['omitted']:,}, as tabled under the model."
        for t in model["components"]
        if t["rows"] and t["columns"] != ["rule"]
    ]
    tables += [row[0] for t in model["components"] if t["columns"] == ["rule"] for row in t["rows"]]
    is_plain = any(table["title"] == "State" for table in model["components"])
    needed = (
        "Say which fields are the entities, resources and queues, and how each queue is served."
    )
    yield _Item("2.5", "Components", tables, needed * is_plain)


def _unsourced(model: Data) -> list[str]:
    return [each["name"] for each in model["inputs"] if each["source"] is None]


def _sources(model: Data) -> list[str]:
    sourced = (f"{each['name']}: {each['source']}" for each in model["inputs"] if each["source"])
    return list(dict.fromkeys(sourced))


def _data(data: Data, said: Data) -> Iterator[_Item]:
    model = data["model"]
    sources, unsourced = [*said["data"], *_sources(model)], _unsourced(model)
    needed = f"Give the source, period and sample size of {_named(unsourced)}." * bool(unsourced)
    needed = needed or _unless(sources, "Say where the model's figures come from.")
    yield _Item("3.1", "Data sources", sources, needed)
    needed = _unless(said["data"], "Say how the data were cleaned, and the distributions fitted.")
    yield _Item("3.2", "Pre-processing", said["data"], needed)
    laws = [f"{each['name']} is {each['law']}" for each in model["inputs"]]
    settings = [f"{each['name']} = {each['value']}" for each in model["settings"]]
    given = [f"Parameters: {_named(settings)}." if settings else "It has no parameters."]
    given += [f"Inputs: {_named(laws)}." if laws else "No input distribution was found."]
    gaps = ["State the unit of time."] * (not model["time_unit"] and _is_timed(data))
    if any(each["depends_on_state"] for each in model["inputs"]):
        gaps.append("Describe in full the inputs that depend on the state.")
    if model["inputs_omitted"]:
        gaps.append(f"List the {model['inputs_omitted']:,} inputs that this report leaves out.")
    yield _Item("3.3", "Input parameters", [*given, *model["input_notes"]], " ".join(gaps))
    needed = _unless(said["assumptions"], "List what is assumed where data or knowledge ran out.")
    yield _Item("3.4", "Assumptions", said["assumptions"], needed)


def _is_timed(data: Data) -> bool:
    return any(t.get("design", {}).get("kind") != "untimed" for t in data["experiments"])


def _experimentation(data: Data, said: Data) -> Iterator[_Item]:
    designs = [trial["design"] for trial in data["experiments"] if "design" in trial]
    first = [f"Every run starts from {each['initial_state']}." for each in designs[:1]]
    kinds = _each(data, lambda trial: trial.get("design", {}).get("why"))
    warmups = _each(data, lambda trial: _design(trial, "warmup", "Warm-up:"))
    yield _Item("4.1", "Initialisation", [*first, *kinds, *warmups])
    unit = data["model"]["time_unit"]
    lengths = _each(data, lambda trial: _design(trial, "length", "Length:"))
    needed = _unless(unit or not _is_timed(data), "State the unit of time.")
    yield _Item("4.2", "Run length", [*lengths, unit and f"Unit of time: {unit}."], needed)
    reps = _each(data, lambda trial: _design(trial, "replications", "Replications:"))
    yield _Item("4.3", "Estimation approach", [*reps, *_intervals(data)])


def _intervals(data: Data) -> Iterator[str]:
    estimates = [each for trial in data["experiments"] for each in trial["measures"].values()]
    if any("batches" in each for each in estimates):
        yield "Where there is one long run, its intervals come from batch means."
    if any(each.get("reps", 0) > 1 and "low" in each for each in estimates):
        yield "Intervals are taken across independent replications."
    if data["sampled_comparisons"] > 1:
        yield f"{data['sampled_comparisons']:,} comparisons share out the allowed chance of error."


def _implementation(data: Data, said: Data) -> Iterator[_Item]:
    made = data["reproduce"]
    versions = ", ".join(f"{name} {version}" for name, version in made["versions"].items())
    yield _Item("5.1", "Software or programming language", [f"{versions}; on {made['platform']}."])
    seeds = _named(str(seed) for seed in made["seeds"].values())
    yield _Item("5.2", "Random sampling", [made["generator"], made["streams"], f"Seed: {seeds}."])
    engines = _named(trial["engine"] for trial in data["experiments"])
    order = "The clock jumps from one event to the next. Ties go by the model's tie rule."
    parallel = "Replications may run side by side, which changes no result."
    yield _Item("5.3", "Model execution", [order, f"Engine: {engines}. {parallel}"])
    needed = "Give the hardware and the running time, which would differ from report to report."
    yield _Item("5.4", "System specification", [f"{made['platform']}."], needed)
    again = made["command"] and f"To make this report again: {made['command']}"
    shared = [*said["availability"], again, f"The model's digest is {made['digest']}."]
    needed = _unless(said["availability"], "Say where the model can be had, and on what terms.")
    yield _Item("6.1", "Computer model sharing statement", shared, needed)


def _factors(data: Data, said: Data) -> Iterator[tuple[str, str, Iterable[str]]]:
    model, made = data["model"], data["reproduce"]
    yield "Data pedigree", "How good are the data that the model was built on?", said["data"]
    decided = Counter(f"{p['verdict']}" for p in data["properties"])
    proofs = f"Properties: {', '.join(f'{n:,} {verdict}' for verdict, n in decided.items())}."
    compared = dict(_compared(data["evidence"]))
    observed = compared.pop("data", "")
    yield "Verification", "Does it do what its author meant?", [proofs, *compared.values()]
    yield "Validation", "Does it agree with the real system?", [data["standing"], observed]
    sourced = len(model["inputs"]) - len(_unsourced(model))
    counts = (
        f"The spec gives the source of {sourced:,} of {counted(len(model['inputs']), 'input')}."
    )
    evidence = [counts * bool(model["inputs"]), *_sources(model)[:_MOST_NAMED]]
    yield "Input pedigree", "How good are the inputs of this study?", evidence
    beyond = "They cover sampling error only, and not doubt about the inputs or the model's form."
    intervals = list(_intervals(data))
    yield "Uncertainty", "How uncertain are its results?", [*intervals, beyond * bool(intervals)]
    yield "Robustness", "How much do its results move with its inputs?", _robustness(data)
    known = f"The digest {made['digest'][:12]} tells whether another report is of this same model."
    yield "History", "How has it changed, and how has it been used before?", [known]
    again = made["command"] and "One command makes this report again, with the versions listed."
    yield "Management", "How are the work and its products controlled?", [*said["author"], again]


def _compared(evidence: Data) -> Iterator[tuple[str, str]]:
    for kind, verdicts in evidence.items():
        tally = ", ".join(
            f"{verdicts[each]:,} {each.outcome}" for each in Verdict if verdicts[each]
        )
        yield kind, f"Against {Kind(kind).against}: {tally}."


def _robustness(data: Data) -> Iterator[str]:
    if found := data.get("sensitivity"):
        names = _named(each["name"] for each in found["parameters"])
        yield found["absent"] or f"Varied one at a time, the most influential first: {names}."
        yield from found["findings"][:3]
    if ties := data.get("ties"):
        yield ties["summary"]
