"""The index of a folder's reports, from `Survey.to_json()`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from verides.display.words import listed
from verides.report.markdown import syntax as md
from verides.report.page import render

_MEANING = (
    "A spec passes when every property is proved and every comparison is met. That is "
    "verification: it is validated against data only where that is said."
)


class Row(NamedTuple):
    verdict: str
    file: str
    report: str | None
    about: str
    proved: str
    met: str
    fault: str
    """The first thing that stands in the way of a pass."""


def rows(data: Mapping[str, Any]) -> Iterator[Row]:
    for spec in data["specs"]:
        if spec["error"] is not None:
            fault = " ".join(spec["error"].replace("\n  ", " → ").split())  # Often the source line.
            yield Row("error", spec["file"], None, "", "", "", fault)
            continue
        decided = Counter(each["verdict"] for each in spec["properties"])
        compared = sum(map(Counter, spec["evidence"].values()), Counter[str]())
        about = " ".join(spec["description"].partition("\n\n")[0].split())
        yield Row(
            spec["verdict"],
            spec["file"],
            spec.get("report"),
            about + " Validated against data." * spec["validated_against_data"],
            f"{decided['proved']:,} of {decided.total():,}",
            f"{compared['pass']:,} of {compared.total():,}" if compared else "none",
            " ".join("".join(spec["reasons"][:1]).split()),
        )


def passed_over(data: Mapping[str, Any]) -> str:
    files = data["passed_over"]
    return f"Passed over, for defining no model: {listed(files)}." if files else ""


def page(data: Mapping[str, Any]) -> str:
    return render(
        "index.html",
        index=data,
        rows=list(rows(data)),
        address=md.address,
        remarks=[_MEANING, passed_over(data)],
    )


def markdown(data: Mapping[str, Any]) -> str:
    found = list(rows(data))
    lines = (
        (
            md.badge(row.verdict),
            md.link(row.file, row.report) if row.report else md.code(row.file),
            row.proved,
            row.met,
            row.about,
        )
        for row in found
    )
    faults = md.bullets(md.joined(md.code(r.file), r.fault, by=": ") for r in found if r.fault)
    return md.document(
        [
            md.heading(1, f"Validation reports: {data['folder']}"),
            md.paragraph(md.strong(data["headline"]), _MEANING),
            md.table(("Verdict", "Spec", "Proved", "Comparisons met", "Model"), lines, (2, 3)),
            faults and md.heading(2, "What stands in the way"),
            faults,
            md.paragraph(passed_over(data)),
        ]
    )
