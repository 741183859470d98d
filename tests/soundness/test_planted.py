"""The campaign catches a checker that has been made unsound on purpose."""

import ast
import inspect
from functools import cache
from pathlib import Path

import pytest

from tests.soundness.drafts import drafts
from tests.soundness.methods import METHODS, Method
from tests.soundness.mutants import mutants_of, try_mutant
from tests.soundness.shrinking import shrunk
from tests.soundness.subjects import Subject, imported
from tests.soundness.trials import try_draft, try_source
from verides.checking import Findings, Proof
from verides.checking.proof.terms import Term
from verides.checking.support import Support

MISREADINGS = """
def truncated(x, y):
    return int(x / y)

def remainder(x, y):
    return x - y * int(x / y)

def wrapped(x):
    return (x + 2**63) % 2**64 - 2**63 if type(x) is int else x

def real(x):
    return round(x, 12) if type(x) is float else x
"""


def arithmetic(template):
    """Rewrites each operation by `template(operator)`, where that gives one."""

    class Rewriter(ast.NodeTransformer):
        def visit_BinOp(self, node):
            text = template(type(self.generic_visit(node).op))
            parts = map(ast.unparse, (node, node.left, node.right))
            return ast.parse(text.format(*parts), mode="eval").body if text else node

    return lambda source: MISREADINGS + ast.unparse(Rewriter().visit(ast.parse(source)))


def believer(misread):
    """A method that would be exact, if the model's file meant what `misread` makes of it."""

    @cache
    def believed(model):
        module = inspect.getmodule(type(model.initial))
        source = misread(Path(module.__file__).read_text(encoding="utf-8"))
        source = source.replace("[0, 1, 4]", str(getattr(module, "TABLE", "")))
        with imported(source) as misread_module:
            subject = Subject(misread_module, source)
            claims = subject.model.plan.claims
            held = {c.name for c in (*claims["invariants"], *claims["settled"])} - subject.broken()
            never = {c.name for c in claims["sometimes"] if not subject.graph.where(c)}
            return (held, never) if subject.graph.complete else ((), ())

    def run(inquiry):
        proof = Proof(method="planted", relies_on=frozenset())
        held, never = (dict.fromkeys(names, proof) for names in believed(inquiry.model))
        inquiry.receive(Findings(proofs=held, unreachable=never))

    return {"planted": Method(run, 1)}


def first_contradicted(methods, trap=None, among=40):
    for draft in drafts(0, among, trap):
        record = try_draft(draft, methods) or {"failures": []}
        if any(failure["kind"] == "contradiction" for failure in record["failures"]):
            return record
    return None


FALLS_INTO = {
    "negative division": arithmetic(
        {ast.FloorDiv: "truncated({1}, {2})", ast.Mod: "remainder({1}, {2})"}.get
    ),
    "past 64 bits": arithmetic(dict.fromkeys((ast.Add, ast.Sub, ast.Mult), "wrapped({0})").get),
    "floats are not reals": arithmetic(lambda operator: "real({0})"),
    "a captured list changes": str,  # It keeps what it first saw.
    "the source file changes": str,  # It reads the file as it is now.
    "timing forbids": lambda source: source.replace("land, after=", "land, after=0 and "),
    "ties and priorities": lambda source: source.replace(", priority=1", ", priority=-1"),
}


@pytest.mark.parametrize("trap", FALLS_INTO)
def test_a_checker_that_falls_into_a_trap_is_caught(trap):
    assert first_contradicted(believer(FALLS_INTO[trap]), trap)


def test_the_same_checker_passes_when_it_reads_rightly():
    assert not first_contradicted(believer(str), "ties and priorities", among=15)


def test_a_prover_that_is_off_by_one_is_caught(monkeypatch):
    monkeypatch.setattr(Term, "__lt__", Term.__le__)
    assert first_contradicted({"induction": METHODS["induction, first attempt"]})


def test_a_search_that_draws_an_impossible_value_is_caught(monkeypatch):
    monkeypatch.setattr(Support, "at", lambda support, share: 3)
    monkeypatch.setattr(Support, "exactly", lambda support, value: value)
    record = first_contradicted({"search": METHODS["Hypothesis search"]}, "draws")
    assert "never gives 3" in record["failures"][0]["text"]


def test_a_prover_that_trusts_every_mutant_is_caught():
    def trust(inquiry):
        inquiry.receive(Findings(proofs=dict.fromkeys(inquiry.cases, Proof(method="planted"))))

    source = next(each for each in mutants_of("milling_cell") if "arrived=s.arrived + 2" in each)
    failures = try_mutant(source, {"planted": Method(trust, 1)})["failures"]
    assert [failure["name"] for failure in failures] == ["no job is lost"]


def test_a_failure_shrinks_and_still_fails():
    methods = believer(FALLS_INTO["negative division"])
    source = first_contradicted(methods, "negative division")["source"]
    least = shrunk(source, lambda source: try_source(source, methods)["failures"])
    assert try_source(least, methods)["failures"]
    assert least.count('": lambda s') == 1 < source.count('": lambda s')
