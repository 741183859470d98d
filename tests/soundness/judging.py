"""Holds a verdict against brute force. Nothing here uses the checker's own replay."""

import verides as vd
from tests.brute_force import is_true
from tests.generated import CLAIMS
from tests.soundness.subjects import ENFORCED
from verides.checking import Chosen
from verides.kernel.contracts import TIME_ADVANCES


class _Impossible(BaseException):
    """Not an `Exception`, which the kernel would take for the model's own."""


def objection(subject, result):
    """Why the verdict is wrong, or None."""
    claims = subject.model.plan.claims
    kind, claim = next(
        ((kind, c) for kind in CLAIMS for c in claims[kind] if c.name == result.name), (None, None)
    )
    if trace := result.counterexample or result.witness:
        try:
            return _against_run(subject, result.name, kind, claim, trace.script)
        except _Impossible as error:
            return f"its run cannot happen: {error}"
    return _against_proof(subject, result, kind, claim)


def _against_proof(subject, result, kind, claim):
    graph = subject.graph
    if result.name == TIME_ADVANCES and graph.lucky_loops:
        trusts_luck = any("probability" in line for line in result.assumptions)
        return None if trusts_luck else "a loop can go on, and no assumption rules that out"
    if result.name in graph.violated:
        return "a run breaks it"
    if claim is None:
        return None
    true = graph.where(claim)
    if kind == "sometimes":
        wrong = true
    elif kind in ENFORCED:
        wrong = subject.refutations(kind, claim)
    elif not graph.complete:
        return None
    elif result.verdict == "violated":
        return None if graph.cut_off(true) else "it can be made true from every state"
    else:  # A run that the model stops, or that breaks a contract, is not said to lose it.
        stopped = {key for key, each in graph.snapshots.items() if each.stopped is not None}
        wrong = graph.cut_off(true | stopped | graph.failing)
    return f"a run reaches {graph.snapshots[min(wrong)].state}" if wrong else None


def _against_run(subject, name, kind, claim, script):
    graph = subject.graph
    if name == TIME_ADVANCES:
        return "every instant ends" if graph.complete and name not in graph.violated else None
    chance = _Told(script.decisions)
    try:
        snapshot = vd.start(subject.bare, script.seed, 0, None if script.lead_in else chance)
        while snapshot.events < script.events:
            seeded = snapshot.events < script.lead_in
            if (snapshot := vd.step(subject.bare, snapshot, None if seeded else chance)) is None:
                raise _Impossible("the model ends earlier")
    except vd.Violation as violation:
        if (violation.last_good.events + 1 if violation.last_good else 0) != script.events:
            raise _Impossible(f"it goes on past {violation}") from None
        # A step that breaks a contract may also make a claim false, and leaves no snapshot.
        if violation.contract == name or kind in ENFORCED:
            return None
        return f"its run ends otherwise: {violation}"
    if claim is None:
        return "its run breaks no contract"
    if is_true(claim, snapshot) != (kind == "sometimes"):
        return f"its run ends in {snapshot.state}"
    if graph.complete:
        key = graph.number(snapshot)
        if key not in subject.judged_at[kind]:
            return "its run ends where the claim is not judged"
        if kind == "recoverable" and key not in graph.cut_off(graph.where(claim)):
            return f"it can be made true again from {snapshot.state}"
    return None


class _Told:
    """A `Decider` that follows a script, if the script can happen."""

    def __init__(self, decisions):
        self.coming = iter(decisions)

    def draw(self, stream, distribution):
        decision = next(self.coming, None)
        if getattr(decision, "stream", None) != stream:
            raise _Impossible(f"the model draws {stream}, and the script has {decision}")
        if distribution.outcomes is None:
            possible = distribution.low <= decision.value <= distribution.high
        else:
            possible = any(v == decision.value and p > 0 for v, p in distribution.outcomes)
        if not possible:
            raise _Impossible(f"{distribution} never gives {decision.value}")
        return decision.value

    def choose(self, options):
        decision = next(self.coming, None)
        for option in options:
            if decision == Chosen(option.rule.name, option.args):
                return option
        raise _Impossible(f"{decision} is not enabled")
