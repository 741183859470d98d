"""The formula for a model, where its assumptions hold."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from verides.analytic.numbers import NoFormula, Overloaded, precisely
from verides.exact import queues
from verides.exact.refusals import NoMethod, Unstable
from verides.exact.request import Request
from verides.exact.result import Solution
from verides.flow.chart import Chart
from verides.flow.network import QueueingNetwork
from verides.notations import Spec
from verides.notations.kendall import Queue

_MOST_NAMED = 5


def solve(spec: Spec, request: Request) -> Solution:
    origin = steady_origin(spec, request)
    with refusing(spec, request):
        if isinstance(origin, Queue):
            return queues.solve(origin)
        if isinstance(origin, QueueingNetwork):
            from verides.exact import networks

            return networks.solve(origin)
        from verides.exact import flows

        return flows.solve(origin)


def steady_origin(spec: Spec, request: Request) -> Queue | QueueingNetwork | Chart:
    """The description that a formula may trust."""
    origin = spec.model.origin
    if not isinstance(origin, Queue | QueueingNetwork | Chart):
        raise NoMethod("they are for Kendall strings, networks and plain flows")
    if not spec.model.is_as_made:
        raise NoMethod("the model was changed after it was made")
    if request.at is not None:
        raise NoMethod("they give only the steady state")
    return origin


@contextmanager
def refusing(spec: Spec, request: Request) -> Iterator[None]:
    """Formulas are worked out within this, which words their refusals."""
    try:
        with precisely(request.budget):
            yield
    except NoFormula as refusal:
        raise NoMethod(str(refusal)) from None
    except Overloaded as overload:
        worst = sorted(overload.loads.items(), key=lambda pair: -pair[1])
        loads = [f"{load:.10g}{f' at {name}' * bool(name)}" for name, load in worst[:_MOST_NAMED]]
        more = f" and 1 or more at {len(worst) - len(loads):,} others" * (len(worst) > len(loads))
        raise Unstable(
            f"{spec.name} is unstable, so it has no steady state: the load on each server is "
            f"{', '.join(loads)}{more}, and must be below 1",
            worst[0][1],
        ) from None
