"""Calls the prover as the portfolio does, and rechecks its certificates with another solver."""

import time
from itertools import islice
from unittest.mock import patch

from verides.checking.proof import prove, prover
from verides.checking.properties import properties_of
from verides.compiler import Purpose, compile_model

BUDGET = 600
"""In seconds: enough on a busy machine, and only a failing test uses it up."""


def findings(model, seconds=BUDGET, names=None, attempts=None):
    """`attempts` limits the work. A limit on time would let a busy machine hide a false proof."""
    names = names or [name for name, _ in properties_of(model)]
    program = compile_model(model, Purpose.ANALYSE)
    efforts = islice(prover._efforts(program), attempts)
    with patch.object(prover, "_efforts", return_value=efforts):
        return prove(model, program, names, time.monotonic() + seconds)


def gave_up(found):
    """The properties whose search was cut short."""
    reasons = "ran out of time", "too much for the solver"
    return {name for name, why in found.obstacles.items() if any(r in why for r in reasons)}


def safety(model):
    return {name for name, kind in properties_of(model) if kind.is_safety}


def proved(found):
    """The properties whose proofs stand without any that has none."""
    standing = set(found.proofs)
    while fallen := {name for name in standing if found.proofs[name].relies_on - standing}:
        standing -= fallen
    return standing


def assert_proved_and_certified(outcome):
    assert outcome.verdict == "proved", str(outcome)
    inductive = [result.name for result in outcome.properties if result.method == "induction"]
    if inductive:
        assert all(f"\n; Certified: {name}\n" in outcome.certificate for name in inductive)
        assert set(recheck(outcome.certificate)) <= {"unsat"}


def recheck(certificate):
    """cvc5's answer to each `check-sat`."""
    import cvc5  # It has no wheel for the newest Python, on which other tests use this rig.

    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("incremental", "true")
    solver.setOption("tlimit-per", str(1000 * BUDGET))
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, certificate, "certificate")
    answers = []
    while not (command := parser.nextCommand()).isNull():
        answers += command.invoke(solver, parser.getSymbolManager()).split()
    assert len(answers) == certificate.count("\n(check-sat)")
    return answers
