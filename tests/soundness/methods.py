"""Each method on its own, with a small allowance, and all the evidence that it hands in."""

import itertools
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from verides.checking import Proof, hunting, long_runs, proving, sampling, steering
from verides.checking.exploration.method import Explorer
from verides.checking.guided import GuidedSearch
from verides.checking.inquiry import Inquiry
from verides.checking.proof import prover
from verides.checking.properties import PURE
from verides.checking.verdicts import Case, judge
from verides.compiler import Unsupported


class Hearing(Inquiry):
    """Keeps what an inquiry hides: a proof that a run has overruled, and a method's own crash."""

    def __init__(self, model, budget):
        super().__init__(model, budget, 0, None)
        self.offered, self.crashes = {}, []

    def receive(self, findings):
        self.offered |= {**findings.proofs, **findings.unreachable}
        super().receive(findings)

    def give_up(self, error):
        self.crashes += [] if isinstance(error, Unsupported) else [error]
        super().give_up(error)

    def verdicts(self, granted=()):
        """Those that its runs give, and those that its proofs would give if no run were known.

        A proof may rely on what is `granted`, as if another method had proved that.
        """
        given = dict.fromkeys({*granted, PURE}, Proof(method="given", relies_on=frozenset()))
        known, cases = given | self.offered, self.cases.items()
        proofs = {name: Case(case.kind, proof=known.get(name)) for name, case in cases}
        runs = {name: Case(case.kind, case.trace, case.found_by) for name, case in cases}
        results = [each for each in judge(proofs, (), "") if each.name in self.offered]
        return [each for each in results + judge(runs, (), "") if each.verdict != "undecided"]


class Method(NamedTuple):
    run: Callable[[Inquiry], object]
    seconds: float
    """Its budget for a tiny model."""
    by_work: bool = False
    """Whether its clock counts readings, about one an event, as milliseconds. If not, CPU time."""
    share: float = 1
    """The share of the tiny models that it is given."""


def hear(method, model, seconds):
    ticks = itertools.count()
    clock = (lambda: next(ticks) / 1000) if method.by_work else time.process_time
    with patch.object(time, "monotonic", clock):
        hearing = Hearing(model, seconds)
        method.run(hearing)
    return hearing


def _simulation(inquiry):
    sampling.glance(inquiry)
    sampling.sample(inquiry, 0)
    sampling.judge_only_run(inquiry)


def _guided_search(inquiry):
    GuidedSearch(inquiry)(0)


def _native_simulation(inquiry):
    with patch.object(long_runs, "_FIRST_LENGTH", 2000):
        long_runs.LongRuns(inquiry)(0)


def _first_attempt(inquiry):
    """A false claim would have the prover go on until its deadline."""
    efforts = prover._efforts
    with patch.object(prover, "_efforts", lambda *given: itertools.islice(efforts(*given), 1)):
        proving.prove(inquiry)


METHODS = {
    "simulation": Method(_simulation, 0.06, by_work=True),
    "steered simulation": Method(steering.steer, 0.04, by_work=True),
    "Hypothesis search": Method(partial(hunting.hunt, depth=0), 0.04, by_work=True, share=0.2),
    "solver-guided search": Method(_guided_search, 0.06, by_work=True, share=0.2),
    "native simulation": Method(_native_simulation, 0.02, by_work=True, share=0.005),
    "exploration": Method(lambda inquiry: Explorer(inquiry)(0), 4),
    "induction, first attempt": Method(_first_attempt, 0.5, share=0.55),
    "induction, all attempts": Method(proving.prove, 1.5, share=0.01),
}
