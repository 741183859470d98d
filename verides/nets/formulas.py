"""Conditions on a marking as frozen trees, each of which is also a claim that compiles."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from attrs import frozen

from verides.authoring.functions import placed

Claim: TypeAlias = Callable[[Any], Any]


@frozen
class Tokens:
    """The tokens in these places together, and a constant more."""

    places: tuple[str, ...] = ()
    constant: int = 0


@frozen
class AtMost:
    left: Tokens
    right: Tokens


@frozen
class Fireable:
    """Whether any of these is enabled."""

    transitions: tuple[str, ...]


@frozen
class Not:
    operand: Condition


@frozen
class All:
    operands: tuple[Condition, ...]


@frozen
class AnyOf:
    operands: tuple[Condition, ...]


Condition: TypeAlias = AtMost | Fireable | Not | All | AnyOf


@frozen
class Formula:
    name: str
    kind: Literal["always", "sometimes", "at_end"]
    condition: Condition
    place: str = ""
    """Where it was written."""

    def claim(self) -> Claim:
        """A function of the marking, which keeps this tree as its `formula`."""
        function = _claim(self.condition)
        vars(function)["formula"] = self
        return placed(function, self.place)


def _claim(condition: Condition) -> Claim:
    match condition:
        case AtMost(left, right):
            less, more, slack = left.places, right.places, right.constant - left.constant
            return lambda m: sum([m[p] for p in less]) - sum([m[p] for p in more]) <= slack
        case Fireable(transitions):
            return _joined([_fireable(name) for name in transitions], both=False)
        case Not(operand):
            holds = _claim(operand)
            return lambda m: not holds(m)
        case All(operands) | AnyOf(operands):
            return _joined([_claim(each) for each in operands], both=isinstance(condition, All))


def _fireable(transition: str) -> Claim:
    return lambda m: m.enabled(transition)


def _joined(claims: Sequence[Claim], *, both: bool) -> Claim:
    """By halves, so that thousands of operands do not nest thousands deep."""
    if not claims:
        return lambda m: both
    if len(claims) == 1:
        return claims[0]
    half = len(claims) // 2
    first, second = _joined(claims[:half], both=both), _joined(claims[half:], both=both)
    return (lambda m: first(m) and second(m)) if both else (lambda m: first(m) or second(m))


def among(markings: Iterable[Mapping[str, int]], places: Sequence[str]) -> Condition:
    """That the marking is one of these, each of which lists its marked places."""

    def exactly(marking: Mapping[str, int]) -> Condition:
        least = (AtMost(Tokens(constant=n), Tokens((place,))) for place, n in marking.items())
        return All((*least, AtMost(Tokens(tuple(places)), Tokens(constant=sum(marking.values())))))

    return AnyOf(tuple(map(exactly, markings)))
