"""The outcome of a check, for people and as JSON."""

from typing import Any

from attrs import frozen

from verides.checking import summary
from verides.checking.remarks import Remarks
from verides.checking.saving import File, Subject, certificate_text, counterexamples_text, vetted
from verides.checking.verdicts import Judgement, Verdict, overall
from verides.display import Blocks, Displayed
from verides.files.writing import write_atomically


@frozen(repr=False)
class Check(Displayed):
    properties: tuple[Judgement, ...]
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

    def __getitem__(self, name: str) -> Judgement:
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

    def _gist(self) -> str:
        return f"{self.verdict}: {summary.tally(self.properties)}"

    def blocks(self, full: bool = False) -> Blocks:
        return summary.of_check(self.properties, self.remarks, self.seconds, full)


def _to_json(result: Judgement) -> dict[str, Any]:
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
