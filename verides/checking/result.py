"""The outcome of a check, for people and as JSON."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from textwrap import indent, wrap
from typing import Any

from attrs import frozen

from verides.checking.evidence import Script
from verides.checking.properties import Kind
from verides.checking.remarks import Remarks
from verides.checking.saving import File, Subject, certificate_text, counterexamples_text, vetted
from verides.checking.verdicts import Result, Verdict, overall
from verides.files import write_atomically

_MARGIN = "    "
_MANY = 8
_WIDTH = 96
_GLUED = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
_HOW_DECIDED = attrgetter("kind", "verdict", "method")


@frozen
class Check:
    properties: tuple[Result, ...]
    remarks: Remarks = Remarks()
    seconds: float = 0.0
    subject: Subject = Subject()

    @property
    def notes(self) -> tuple[str, ...]:
        """The remarks, in words."""
        return tuple(self.remarks)

    @property
    def verdict(self) -> Verdict:
        return overall(self.properties)

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.properties}[name]

    def save(self, file: File) -> bool:
        """Write the counterexamples for `replay`. With none, write nothing and return False."""
        path = vetted(file, ".json")
        traces = [result.counterexample for result in self.properties if result.counterexample]
        if traces:
            write_atomically(path, counterexamples_text(self.subject, traces))
        return bool(traces)

    @property
    def certificate(self) -> str | None:
        """An SMT-LIB script with which another solver can recheck the proofs by induction."""
        return certificate_text(self.properties)

    def save_certificate(self, file: File) -> bool:
        """Write the `certificate`. With none, write nothing and return False."""
        path, text = vetted(file, ".smt2"), self.certificate
        if text:
            write_atomically(path, text)
        return bool(text)

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "properties": [_to_json(result) for result in self.properties],
            "notes": list(self.notes),
            **self.remarks.to_json(),
            "seconds": self.seconds,
        }

    def __str__(self) -> str:
        rows = list(self._rows())
        width = max((len(name) for _, name, _ in rows), default=0)
        table = "\n".join(
            f"{verdict:9}  {name:{width}}  {how}".rstrip() for verdict, name, how in rows
        )
        counts = Counter(result.verdict for result in self.properties)
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
        summary = f"{self.verdict.capitalize()}: {tally}, in {self.seconds:.2f} s."
        notes = (_wrapped(f"Note: {note}") for note in self.notes)
        return "\n\n".join([table, *self._proofs(), *notes, *self._explanations(), summary])

    def _rows(self) -> Iterator[tuple[Verdict, str, str]]:
        """A large model has an error property for each of its events: those share a row."""
        for (kind, verdict, method), group in groupby(self.properties, _HOW_DECIDED):
            names = [result.name for result in group]
            if kind is Kind.ERROR and verdict is not Verdict.VIOLATED and len(names) > _MANY:
                names = [f"{names[0]} and {len(names) - 1:,} more"]
            how = "" if verdict is Verdict.UNDECIDED else method
            yield from ((verdict, name, how) for name in names)

    def _proofs(self) -> Iterator[str]:
        for title, lines in (
            ("Inductive invariant:", [line for r in self.properties for line in r.invariant]),
            ("The proofs assume:", [line for r in self.properties for line in r.assumptions]),
        ):
            if lines:
                yield _section(title, _wrapped("\n".join(dict.fromkeys(lines))))

    def _explanations(self) -> Iterator[str]:
        alike: dict[str, list[str]] = {}
        for result in self.properties:
            if result.verdict is Verdict.UNDECIDED:
                alike.setdefault(result.detail, []).append(result.name)
        for detail, names in alike.items():
            others = f" and {len(names) - 1} more are" if len(names) > 1 else " is"
            yield _section(f'"{names[0]}"{others} undecided:', _wrapped(detail))
        shown: dict[Script, str] = {}
        for result in self.properties:
            if result.verdict is Verdict.VIOLATED:
                trace = result.counterexample
                story = trace or result.detail
                if trace and shown.setdefault(trace.script, result.name) != result.name:
                    story = f'by the same run as "{shown[trace.script]}"\n{trace.ending}'
                yield _section(f'"{result.name}" is violated:', str(story))


def _section(title: str, body: str) -> str:
    return f"{title}\n{indent(body, _MARGIN)}"


def _wrapped(text: str) -> str:
    """Long lines go on with a hanging indent, and never break within `name = value`."""
    lines = []
    for line in text.replace(" = ", _GLUED).split("\n"):
        hang = " " * (len(line) - len(line.lstrip()) + 2)
        lines += wrap(
            line, _WIDTH, subsequent_indent=hang, break_long_words=False, break_on_hyphens=False
        )
    return "\n".join(lines).replace(_GLUED, " = ")


def _to_json(result: Result) -> dict[str, Any]:
    return {
        "name": result.name,
        "kind": result.kind.value,
        "verdict": result.verdict.value,
        "method": result.method,
        "detail": result.detail,
        "counterexample": result.counterexample.to_json() if result.counterexample else None,
        "witness": result.witness.to_json() if result.witness else None,
        "invariant": list(result.invariant),
        "assumptions": list(result.assumptions),
    }
