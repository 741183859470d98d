"""The HTML page: one file that makes no request, with the user's text escaped wherever it goes."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from textwrap import dedent
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from verides.display.words import counted, printable
from verides.experiments.plain import shown
from verides.report import outline, plots
from verides.report.numbers import figure, half_width, percent, rounded
from verides.validation.portrait.stepper import MOST_STEPPERS

MOST_ROWS = 200
"""Of any one table. The worst come first, and the JSON has them all."""
_SECTIONS = {
    "faults": "What went wrong",
    "model": "Model",
    "inputs": "Inputs",
    "verification": "Verification",
    "validation": "Validation",
    "experiments": "Experiments",
    "sensitivity": "Sensitivity",
    "reproduce": "Reproduction",
    "checklist": "Checklist",
    "review": "Review",
}
"""Each has a template of its name."""


def page(data: Mapping[str, Any]) -> str:
    """The page for `Validation.to_json()`."""
    violated = [each for each in data["properties"] if each["verdict"] == "violated"]
    sections = dict(_SECTIONS)
    if data["verdict"] != "fail":
        del sections["faults"]
    paragraphs = [each for each in data["model"]["description"].split("\n\n") if each.strip()]
    return render(
        "page.html", **data, data=data, sections=sections, violated=violated, paragraphs=paragraphs
    )


def render(template: str, /, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def _spelt_out(text: str) -> str:
    """HTML cannot hold control characters."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def _breakable(name: str) -> Markup:
    """A long name may wrap between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[._])(?=[^\W\d])", _spelt_out(name)))


def _prose(sentence: str) -> Markup:
    """One of our own messages, in which backticks stand around code."""
    parts = re.split(r"`([^`]+)`", _spelt_out(sentence))
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def _indented(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Source lines with their depths apart, so that a wrapped line keeps its own."""
    dedented = dedent("\n".join(lines).expandtabs(4)).split("\n")
    return [(len(line) - len(line.lstrip(" ")), line.lstrip(" ")) for line in dedented]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("verides.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: _spelt_out(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        breakable=_breakable,
        figure=figure,
        half_width=half_width,
        indented=_indented,
        percent=percent,
        prose=_prose,
        rounded=rounded,
        shown=shown,
    )
    script = files("verides.report").joinpath("templates/page.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(
        counted=counted,
        most_rows=MOST_ROWS,
        most_steppers=MOST_STEPPERS,
        outline=outline,
        plots=plots,
        script=Markup(script),
        script_hash=f"sha256-{digest}",
    )
    return environment
