"""Goals for staffing, such as Wq<=0.05 and P(Wq<=0.5)>=0.9."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from attrs import frozen

from verides.analytic.numbers import NoFormula
from verides.exact.refusals import NoMethod
from verides.exact.result import Solution
from verides.kernel.errors import ModelError
from verides.notations.parameters import Typed, interpreted
from verides.notations.spec import unknown

_GOAL = re.compile(
    r"(?:Pr?\s*[(\[{]\s*(?:W_?q|wait)\s*(?P<side><=?|>)(?P<time>[^<>=]+)[)\]}]"
    r"|(?P<name>\w+(?:\[\d+\])?))\s*(?P<relation>[<>]=?)(?P<bound>[^<>=]+)",
    re.IGNORECASE,
)
_SIGNS = {"≤": "<=", "≥": ">=", "=<": "<=", "=>": ">="}
_TIE = 1e-13
"""A value so near its bound equals it, but for rounding."""


@frozen(kw_only=True)
class Goal:
    text: str
    name: str | None
    """A measure, or None for the chance of waiting longer than `time`."""
    time: float = 0.0
    is_complement: bool = False
    """Whether it was written for the chance of waiting no longer."""
    bound: float
    is_ceiling: bool
    is_strict: bool

    def value(self, solution: Solution) -> float:
        """Of the measure, or of the longer wait, which keeps its precision where it is small."""
        if self.name is None and self.time:
            try:
                if solution.waiting:
                    return solution.waiting.tail(self.time)
            except NoFormula as refusal:
                raise NoMethod(f"the goal {self.text} cannot be judged: {refusal}") from None
            raise NoMethod(
                f"the goal {self.text} needs the distribution of the wait, which is not known for "
                "these times, this discipline and this many servers"
            )
        name = self.name or "p_wait"
        if name not in solution.measures:
            raise NoMethod(f"the goal {self.text} needs {name}, which {solution.description} lacks")
        return math.ulp(0) if solution[name].tiny else solution[name].mean

    def shown(self, solution: Solution) -> float:
        """Of its left side, as it was written."""
        found = self.value(solution)
        return 1 - found if self.is_complement else found * (found > math.ulp(0))

    def ties(self, solution: Solution) -> bool:
        return math.isclose(self.value(solution), self.bound, rel_tol=_TIE)

    def is_met(self, solution: Solution) -> bool:
        if self.ties(solution):
            return not self.is_strict
        return (self.value(solution) < self.bound) == self.is_ceiling


def read_goal(text: str, owner: str, names: Sequence[str]) -> Goal:
    tidy = re.sub("|".join(_SIGNS), lambda sign: _SIGNS[sign[0]], str(text)).strip()
    if not (match := _GOAL.fullmatch(tidy)):
        raise ModelError(
            f'a goal is one bound, such as "Wq<=0.05" or "P(Wq<=0.5)>=0.9", not {text!r:.80}'
        )
    name, relation = match["name"], match["relation"]
    if name is not None and (name := {_plain(n): n for n in names}.get(_plain(name))) is None:
        raise ModelError(unknown("measure", match["name"], owner, names))
    is_share = name is None or name.startswith(("p_", "p0", "utilization"))
    bound = _number(match["bound"], tidy, is_share)
    if name == "p_wait_offered":
        raise ModelError("p_wait_offered can rise and then fall with the servers: use p_wait")
    if bound > 1 and is_share:
        raise ModelError(f"{tidy}: a share is from 0 to 1, or a percentage such as 90%")
    time = 0.0 if name else _number(match["time"], tidy, is_share=False)
    if match["side"] == "<" and not time:
        raise ModelError(f"{tidy}: no wait is below 0. For no wait at all, write P(Wq<=0)")
    is_complement = name is None and match["side"] != ">"
    return Goal(
        text=tidy,
        name=name,
        time=time,
        is_complement=is_complement,
        bound=round(1 - bound, 15) if is_complement else bound,
        is_ceiling=relation.startswith("<") != is_complement,
        is_strict=len(relation) == 1,
    )


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("utilis", "utiliz")


def _number(text: str, goal: str, is_share: bool) -> float:
    digits = text.strip().removesuffix("%")
    if digits != text.strip() and not is_share:
        raise ModelError(f"{goal}: only a share is a percentage, and {text.strip()} is none")
    found = interpreted(f"{goal}: the bound", Typed(digits.strip()), 0.5, float)
    if not 0 <= found < math.inf:
        raise ModelError(f"{goal}: {text.strip()!r} is not a finite number, 0 or more")
    return float(found) / (1 if digits == text.strip() else 100)
