"""Calls the prover as the portfolio does, and rechecks its certificates with another solver."""

import time

import cvc5

from verides.checking.proof import prove
from verides.checking.properties import properties_of
from verides.compiler import Purpose, compile_model


def findings(model, seconds=120, names=None):
    names = names or [name for name, _ in properties_of(model)]
    return prove(model, compile_model(model, Purpose.ANALYSE), names, time.monotonic() + seconds)


def safety(model):
    return {name for name, kind in properties_of(model) if kind.is_safety}


def proved(found):
    """The properties whose proofs stand without any that has none."""
    standing = set(found.proofs)
    while fallen := {name for name in standing if found.proofs[name].relies_on - standing}:
        standing -= fallen
    return standing


def recheck(certificate):
    """cvc5's answer to each `check-sat`."""
    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("incremental", "true")
    solver.setOption("tlimit-per", "20000")
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, certificate, "certificate")
    answers = []
    while not (command := parser.nextCommand()).isNull():
        answers += command.invoke(solver, parser.getSymbolManager()).split()
    assert len(answers) == certificate.count("\n(check-sat)")
    return answers
