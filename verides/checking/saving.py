"""Evidence on disk: counterexamples as JSON, and proofs as one SMT-LIB script."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from attrs import field, frozen

from verides.checking.evidence import Script
from verides.checking.script_format import FORMAT as TRACE
from verides.checking.script_format import script_from_json
from verides.checking.trace import Trace
from verides.checking.verdicts import Judgement, Verdict
from verides.display.words import printable
from verides.files import stored
from verides.kernel.errors import ModelError

FORMAT = stored.Format(
    "verides counterexamples", 1, "a file of counterexamples, as `verides check --save` writes"
)
CERTIFICATE_VERSION = 1
File: TypeAlias = str | os.PathLike[str]
_LOGIC = re.compile(r"^\(set-logic (\w+)\)\n", re.MULTILINE)


class Question(NamedTuple):
    """A claim that came with the request to check, and so is not in the spec."""

    name: str
    kind: str
    text: str
    place: str


@frozen
class Subject:
    """What was checked. It is a label: reading it never loads the spec."""

    spec: str | None = None
    parameters: Mapping[str, str] = field(factory=dict)
    """Those that were set, as they would be typed."""
    questions: Sequence[Question] = ()


class Saved(NamedTuple):
    subject: Subject
    runs: list[tuple[str, Script]]
    """Each with the name of the property that it breaks."""


def vetted(file: File, suffix: str) -> Path:
    """Refuse a name that is likely a slip, such as the spec's own, before any work is done."""
    path = Path(file)
    if path.is_dir():
        raise ModelError(f"{path} is a folder: name a {suffix} file")
    if path.suffix.lower() != suffix:
        raise ModelError(f"the name of the file to write must end in {suffix}, unlike {path}")
    return path


def counterexamples_text(subject: Subject, traces: Iterable[Trace]) -> str:
    from importlib.metadata import version  # It is slow to load.

    shown = {trace.name: trace.to_json() for trace in traces}
    data = {
        **FORMAT.header,
        "spec": subject.spec,
        "parameters": dict(subject.parameters),
        "questions": [each._asdict() for each in subject.questions if each.name in shown],
        "made_with": {package: version(package) for package in ("verides", "numpy")},
        "traces": list(shown.values()),
    }
    return json.dumps(data, indent=1, allow_nan=False) + "\n"


def read(file: File) -> Saved:
    """A file of counterexamples, or one trace as `Trace.to_json` gives it."""
    data = stored.read_json(file)
    with stored.naming(file):
        return _saved(data)


def _saved(data: Any) -> Saved:
    if TRACE.names(data):
        return Saved(Subject(), [script_from_json(data)])
    FORMAT.require(data)
    parameters = stored.texts(data, "parameters")
    runs = [script_from_json(trace) for trace in stored.member(data, "traces", list)]
    if not runs:
        raise ModelError("it holds no counterexample")
    questions = [
        Question(*(stored.member(each, key, str) for key in Question._fields))
        for each in stored.member({"questions": [], **data}, "questions", list)
    ]
    spec = stored.member(data, "spec", str, type(None))
    return Saved(Subject(spec, parameters, questions), runs)


def certificate_text(results: Sequence[Judgement]) -> str | None:
    """The certificates of all the proofs that stand, each in a scope of its own."""
    covered: dict[str, list[str]] = {}
    uncovered = []
    for result in results:
        if result.proof and result.proof.certificate:
            negation = "no run makes this true: " * (result.verdict is Verdict.VIOLATED)
            covered.setdefault(result.proof.certificate, []).append(negation + result.name)
        else:
            how = "" if result.verdict is Verdict.UNDECIDED else f" by {result.method}"
            uncovered.append(f"Not certified here: {result.name} ({result.verdict}{how})")
    if not covered:
        return None
    logics = {logic for text in covered for logic in _LOGIC.findall(text)}
    heading = [
        f"Proofs from verides, format {CERTIFICATE_VERSION}. Every check-sat must answer unsat.",
        *(f"Certified: {name}" for names in covered.values() for name in names),
        *uncovered,
    ]
    lines = ["; " + printable(" ".join(line.splitlines())) for line in heading]
    lines.append(f"(set-logic {logics.pop() if len(logics) == 1 else 'ALL'})")
    for text in covered:
        lines += "(push 1)", _LOGIC.sub("", text).rstrip(), "(pop 1)"
    return "\n".join([*lines, ""])
