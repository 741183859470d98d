"""The last resort for G/G/c. It is labelled wherever it goes."""

from __future__ import annotations

from verides.analytic.queues import approximate
from verides.exact.formula import refusing, steady_origin
from verides.exact.queues import system_of
from verides.exact.refusals import NoMethod
from verides.exact.request import Request
from verides.exact.result import Solution, Value
from verides.notations import Spec
from verides.notations.kendall import Queue


def solve(spec: Spec, request: Request) -> Solution:
    origin = steady_origin(spec, request)
    if not isinstance(origin, Queue):
        raise NoMethod("it is for Kendall strings")
    with refusing(spec, request):
        answer = approximate(system_of(origin))
    return Solution(
        method="approximation",
        description=answer.description,
        measures={name: Value(float(value)) for name, value in answer.measures.items()},
        notes=(
            "No exact method gave an answer. The waits can be wrong by a large factor, above all "
            "at light loads, so check them with `verides run`.",
        ),
    )
