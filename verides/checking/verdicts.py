"""From evidence to verdicts. No other module says "proved" or "violated" of a property."""

import enum
from collections.abc import Mapping, Sequence

from attrs import define, evolve, field, frozen

from verides import display
from verides.checking.evidence import Proof
from verides.checking.properties import LOOPS, PURE, Kind
from verides.checking.trace import Trace
from verides.display.words import in_brief
from verides.kernel.contracts import TIME_ADVANCES

_MOST_LINES = 5
_TRUE_IN_NONE, _TRUE_IN_ALL = "it is true in none of", "it holds in all of"


class Verdict(enum.StrEnum):
    PROVED = "proved"
    VIOLATED = "violated"
    UNDECIDED = "undecided"


@define
class Case:
    """The evidence on one property so far."""

    kind: Kind
    trace: Trace | None = None
    """Replayed by the reference kernel. It witnesses a `sometimes` claim and breaks any other."""
    found_by: str = ""
    proof: Proof | None = None
    """That there is no such trace."""
    obstacles: list[str] = field(factory=list)
    is_denial: bool = False
    """To the methods an `always` claim is the `sometimes` claim that it is false."""

    @classmethod
    def of(cls, kind: Kind) -> "Case":
        return cls(Kind.SOMETIMES, is_denial=True) if kind is Kind.ALWAYS else cls(kind)


@frozen(repr=False)
class Judgement(display.Displayed):
    """The verdict on one property."""

    name: str
    kind: Kind
    verdict: Verdict
    method: str
    detail: str
    counterexample: Trace | None = None
    witness: Trace | None = None
    proof: Proof | None = None

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.proof.assumptions if self.proof else ()

    @property
    def invariant(self) -> tuple[str, ...]:
        return self.proof.invariant if self.proof else ()

    def _gist(self) -> str:
        return f"{self.name!r}: {self.verdict}"

    def blocks(self, full: bool = False) -> display.Blocks:
        how = "" if self.verdict is Verdict.UNDECIDED else f", by {self.method}"
        yield display.Verdict(self.verdict, f'"{self.name}"{how}.')
        trace = self.counterexample or self.witness
        yield from trace.blocks(full) if trace else [display.Text(self.detail)]
        yield from grounds([self], full)


def grounds(results: Sequence[Judgement], full: bool) -> display.Blocks:
    """What the proofs among them rest on."""
    for title, noun, lines in (
        ("Inductive invariant", "line", [line for r in results for line in r.invariant]),
        ("The proofs assume", "assumption", [line for r in results for line in r.assumptions]),
    ):
        if texts := [display.Text(line, hangs=True) for line in dict.fromkeys(lines)]:
            yield display.Section(title, display.first(texts, noun, full, _MOST_LINES), folded=True)


def unmet_premises(cases: Mapping[str, Case]) -> dict[str, list[str]]:
    """For each proof on file, the properties that it relies on and that are not proved.

    Proofs may rely on each other in a circle: of those in it, none can be the first to fail.
    """
    safety = frozenset(name for name, case in cases.items() if case.kind.is_safety)
    premises = {
        name: safety if case.proof.relies_on is None else case.proof.relies_on
        for name, case in cases.items()
        if case.proof and not case.trace
    }
    if LOOPS in cases and TIME_ADVANCES in premises:  # No instant ends before its events do.
        premises[TIME_ADVANCES] |= {LOOPS}
    if PURE in cases and cases[PURE].trace:  # Then the text that was proved is not what runs.
        return {name: [PURE] for name in premises}
    standing = safety.intersection(premises)
    unmet: dict[str, list[str]] = {name: [] for name in premises}
    while fallen := [name for name in unmet if not unmet[name] and premises[name] - standing]:
        unmet.update({name: sorted(premises[name] - standing) for name in fallen})
        standing = standing.difference(fallen)
    return unmet


def judge(cases: Mapping[str, Case], tried: Sequence[str], effort: str) -> list[Judgement]:
    """`tried` names the methods that ran, and `effort` says how far they searched."""
    unmet = unmet_premises(cases)
    results = []
    for name, case in cases.items():
        kind = Kind.ALWAYS if case.is_denial else case.kind
        trace, proof, wanted = case.trace, case.proof, kind is Kind.SOMETIMES
        if trace and wanted:
            shown = Proof(method=case.found_by, relies_on=frozenset(), detail=trace.detail)
            result = _proved(name, kind, shown, trace)
        elif trace:
            result = Judgement(name, kind, Verdict.VIOLATED, case.found_by, trace.detail, trace)
        elif proof and not unmet[name] and wanted:
            detail = proof.detail or "no run makes it true"
            result = Judgement(name, kind, Verdict.VIOLATED, proof.method, detail, proof=proof)
        elif proof and not unmet[name]:
            said = proof.detail.replace(_TRUE_IN_NONE, _TRUE_IN_ALL)
            result = _proved(name, kind, evolve(proof, detail=said), None)
        else:
            reasons = [_conditional(unmet[name], wanted)] if proof else []
            detail = "\n".join([*reasons, *case.obstacles, effort]).strip()
            result = Judgement(name, kind, Verdict.UNDECIDED, ", ".join(tried), detail)
        results.append(result)
    return results


def overall(results: Sequence[Judgement]) -> Verdict:
    """The worst of the verdicts."""
    order = (Verdict.VIOLATED, Verdict.UNDECIDED, Verdict.PROVED)
    return min((result.verdict for result in results), key=order.index, default=Verdict.UNDECIDED)


def _proved(name: str, kind: Kind, proof: Proof, witness: Trace | None) -> Judgement:
    detail = proof.detail or "it holds in every run"
    return Judgement(name, kind, Verdict.PROVED, proof.method, detail, witness=witness, proof=proof)


def _conditional(premises: list[str], wanted: bool) -> str:
    named = in_brief([f'"{name}"' for name in premises], 3)
    what = "unreachable" if wanted else "to hold"
    return f"It is shown {what} only as long as these do, and they are not proved: {named}."
