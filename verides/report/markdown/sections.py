"""The order of the report, its opening and its close."""

from collections.abc import Iterator

from verides.report import outline
from verides.report.markdown import syntax as md
from verides.report.markdown.experiments import experiment, measured, sensitivity
from verides.report.markdown.model import model
from verides.report.markdown.verification import counterexamples, validation, verification
from verides.report.numbers import figure, percent
from verides.report.outline import Data


def markdown(data: Data) -> str:
    """For `Validation.to_json()`."""
    return md.document(
        [
            *_opening(data),
            *counterexamples(data),
            *model(data),
            *verification(data),
            *validation(data),
            *(block for trial in data["experiments"] for block in experiment(data, trial)),
            *sensitivity(data),
            md.heading(2, "What this does not show"),
            md.bullets(outline.limits(data)),
            *_reproduction(data),
            *_checklist(data["checklist"]),
        ]
    )


def _opening(data: Data) -> Iterator[str]:
    yield md.heading(1, f"Validation report: {data['model']['name']}")
    yield md.lines(data["model"]["description"].partition("\n\n")[0])
    yield md.paragraph(md.strong(f"Verdict: {data['verdict']}."), data["headline"])
    yield md.bullets(data["reasons"])
    yield md.table(
        ("Question", "Answer", "Evidence"),
        ((each.question, md.strong(each.answer), each.detail) for each in outline.questions(data)),
    )
    yield from _key_measures(data)
    yield from (md.lines(f"Note: {note}") for note in data["notes"])


def _key_measures(data: Data) -> Iterator[str]:
    key = data["key_measures"]
    yield md.heading(2, "What it says")
    if key["absent"]:
        yield md.paragraph(key["absent"])
        return
    if data["verdict"] == "fail":
        yield md.paragraph(md.strong("The model failed, so do not rely on these figures."))
    has_intervals = any(each["low"] is not None for each in key["measures"]) and not key["exact"]
    heading = f"Mean ± {percent(key['confidence'])} interval" if has_intervals else "Value"
    rows = (
        (
            each["measure"],
            measured(each, each["drifting"]),
            outline.unit(each["unit"], data["model"]["time_unit"]),
            "" if each["expected"] is None else figure(each["expected"]),
            md.badge(each["verdict"]) if each["verdict"] else "",
        )
        for each in key["measures"]
    )
    yield md.table(("Measure", heading, "Unit", "Expected", "Verdict"), rows, (1, 3))
    if data["experiments"][1:]:
        yield md.paragraph(f"From the experiment “{key['experiment']}”.")


def _reproduction(data: Data) -> Iterator[str]:
    how = data["reproduce"]
    yield md.heading(2, "How to reproduce it")
    if how["command"]:
        yield md.fenced(how["command"], "sh")
    else:
        yield md.paragraph("The model has no spec file: pass it to vd.report again.")
    software = ", ".join(f"{name} {release}" for name, release in how["versions"].items())
    spec = how["file"] and md.joined(md.code(how["file"]), "with SHA-256", md.code(how["sha256"]))
    yield md.facts(
        [
            ("Spec", spec),
            *(
                ("Observations", md.joined(md.code(file), "with SHA-256", md.code(sha256)))
                for file, sha256 in outline.observed_files(data).items()
            ),
            ("Model digest", md.joined(md.code(how["digest"]), how["digest_covers"], by=". ")),
            ("Seeds", ", ".join(f"{seed} for “{name}”" for name, seed in how["seeds"].items())),
            ("Generator", how["generator"]),
            ("Streams", how["streams"]),
            ("Software", f"{software}, on {how['platform']}"),
        ]
    )


def _checklist(checklist: Data) -> Iterator[str]:
    yield md.heading(2, "STRESS-DES checklist")
    filled = sum(each["status"] == "filled" for each in checklist["stress"])
    yield md.paragraph(
        f"{filled} of {len(checklist['stress'])} items are filled in from the model and its runs. "
        "The others wait for a person."
    )
    for section in dict.fromkeys(each["section"] for each in checklist["stress"]):
        yield md.heading(3, section)
        yield "\n".join(_item(each) for each in checklist["stress"] if each["section"] == section)
    yield md.heading(2, "Credibility, for the reviewer to grade")
    yield md.paragraph("NASA-STD-7009 grades eight factors from 0 to 4. Only a person can do that.")
    rows = (
        (each["factor"], "open", each["asks"], " ".join(each["evidence"]) or "None.")
        for each in checklist["nasa"]
    )
    yield md.table(("Factor", "Grade", "Question", "Evidence here"), rows)
    yield md.facts([("Reviewer", "open"), ("Date", "open"), ("Decision", "open")])


def _item(item: Data) -> str:
    points = list(item["answer"])
    if item["status"] != "filled":
        points.append(md.joined(md.strong("Open:"), item["needed"] or ""))
    title = md.strong(f"{item['item']} {item['title']}")
    tick = "x" if item["status"] == "filled" else " "
    return "\n".join([f"- [{tick}] {title}", *(f"  {md.bullets([each])}" for each in points)])
