"""The HTML page: no script, no request, and the user's text escaped wherever it goes."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from verides.experiments.plain import shown
from verides.experiments.text import counted, printable
from verides.report.numbers import figure, half_width, percent
from verides.report.plots import strip
from verides.validation import laws, theory

_CLAIMS = ("invariant", "settled", "at_end", "always", "sometimes", "recoverable")
_WORST_FIRST = ("violated", "undecided", "proved")
_KINDS = {
    "spec": "Stated values",
    "trace": "Hand traces",
    "formula": "Formulas",
    "chain": "Its own chain",
    "law": "Laws",
    "data": "Observations",
}
_DEFAULT_TOLERANCES = (
    f"Where the spec states none, the tolerance is {theory.TOLERANCE:.0%}, or "
    f"{theory.TOLERANCE_OF_FLOWS:.0%} for a utilization or a throughput, and near zero "
    f"{theory.NEGLIGIBLE:g} of the measure's scale; for a terminating run it is "
    f"{theory.FROM_THE_START} times that. A law that holds in every run gets {laws.TOLERANCE:.0%}."
)


def page(data: Mapping[str, Any]) -> str:
    """The page for `Validation.to_json()`."""
    properties = sorted(data["properties"], key=lambda each: _WORST_FIRST.index(each["verdict"]))
    experiments = data["experiments"]
    compared = [
        each["verdict"]
        for trial in experiments
        if "violation" not in trial
        for each in (trial["table"], *trial["comparisons"])
        if each
    ]
    summary, _, more = data["model"]["description"].partition("\n\n")
    template = _environment().get_template("page.html")
    return template.render(
        data,
        summary=summary,
        paragraphs=more.split("\n\n") if more else [],
        properties=properties,
        claims=_grouped(each for each in properties if each["kind"] in _CLAIMS),
        contracts=_grouped(each for each in properties if each["kind"] not in _CLAIMS),
        decided=[each["verdict"] for each in properties],
        compared=compared,
        kinds=_KINDS,
        default_tolerances=_DEFAULT_TOLERANCES,
        measure_names=_once(name for trial in experiments for name in trial["measures"]),
        assumptions=_once(line for each in properties for line in each["assumptions"]),
        invariant=_once(line for each in properties for line in each["invariant"]),
    )


def _grouped(properties: Iterable[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    """Properties that rest on the same evidence share a row."""
    groups: dict[tuple[str, ...], list[Mapping[str, Any]]] = {}
    for each in properties:
        evidence = (each["verdict"], each["method"], each["detail"], *each["assumptions"])
        groups.setdefault(evidence, []).append(each)
    return list(groups.values())


def _once(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(lines))


def _visible(value: Any) -> Any:
    """HTML cannot hold control characters, so they are spelt out."""
    if type(value) is not str:
        return value
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in value.split("\n"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("verides.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        figure=figure, half_width=half_width, percent=percent, shown=shown, strip=strip
    )
    environment.globals["counted"] = counted
    return environment
