"""What a method hands in. None of it is a verdict yet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from attrs import field, frozen

from verides.kernel.violation import Drawn


class Chosen(NamedTuple):
    """Which of several enabled events fired."""

    event: str
    arguments: tuple[int, ...] = ()


class Listed(NamedTuple):
    """A drawn value that JSON cannot hold, as its place among the distribution's outcomes."""

    position: int
    shown: str


Decision: TypeAlias = Drawn | Chosen


@frozen
class Script:
    """One run: every random draw and choice in the order asked for, and how many events fire."""

    decisions: tuple[Decision, ...]
    events: int
    seed: int = 0
    lead_in: int = 0
    """How many of the events come first from the random streams of `seed`, with no decisions."""


@frozen(kw_only=True)
class Proof:
    """An argument that covers every run of any length."""

    method: str
    relies_on: frozenset[str] | None = None
    """The other properties that it takes to hold. None stands for every safety property."""
    invariant: tuple[str, ...] = ()
    """The conjuncts of the inductive invariant, in the model's own names."""
    assumptions: tuple[str, ...] = ()
    detail: str = ""
    certificate: str | None = field(default=None, repr=False)
    """SMT-LIB text with which another solver can recheck it."""


@frozen(kw_only=True)
class Findings:
    """All that one method learnt. A name that is not yet a listed property becomes one."""

    proofs: Mapping[str, Proof] = field(factory=dict)
    """That the named property holds. A `sometimes` claim takes a script instead."""
    unreachable: Mapping[str, Proof] = field(factory=dict)
    """That no run makes the named `sometimes` claim true."""
    scripts: Sequence[Script] = ()
    """Runs that may break a property or witness a claim. The reference kernel will tell."""
    obstacles: Mapping[str, str] = field(factory=dict)
    """Why the named property was left open, such as the state where induction broke."""
