"""What a measure is held against, and what kind of evidence that gives."""

from __future__ import annotations

import enum
from collections.abc import Iterator

from attrs import frozen

from verides.experiments import Expect, Experiment
from verides.notations.observed import Data


class Kind(enum.StrEnum):
    """Where an expected value comes from."""

    SPEC = "spec"
    TRACE = "trace"
    FORMULA = "formula"
    CHAIN = "chain"
    LAW = "law"
    DATA = "data"

    @property
    def against(self) -> str:
        """What a model is then held against, in words."""
        return {
            Kind.SPEC: "stated values",
            Kind.TRACE: "hand traces",
            Kind.FORMULA: "formulas",
            Kind.CHAIN: "its own Markov chain",
            Kind.LAW: "conservation laws",
            Kind.DATA: "observations",
        }[self]

    @property
    def evidence(self) -> str:
        """All else shows that a model does what it says, and not that what it says is so."""
        return "validation" if self is Kind.DATA else "verification"


@frozen
class Target:
    measure: str
    expect: Expect
    kind: Kind
    is_stated: bool = True
    """Whether the spec asked for it."""

    @property
    def label(self) -> str:
        statistic = self.expect.statistic
        return self.measure if statistic == "mean" else f"{statistic} of {self.measure}"


def stated(experiment: Experiment) -> Iterator[Target]:
    for measure, listed in experiment.expect.items():
        for expect in listed:
            yield Target(measure, expect, Kind.DATA if isinstance(expect, Data) else Kind.SPEC)
