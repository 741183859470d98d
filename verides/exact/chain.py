"""The method that builds a model's Markov chain and solves it."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from verides.chains import Answer, Budget, Drifts, NoChain, Solver
from verides.chains.graph import Source
from verides.chains.refusals import Exhausted
from verides.chains.search import ChainSearch, machine_of
from verides.chains.slicing import COUNTER
from verides.display.words import counted
from verides.exact.little import identities_of
from verides.exact.markings import Markings, plain_net
from verides.exact.refusals import NoMethod, Unstable
from verides.exact.request import Request
from verides.exact.result import Solution, Value
from verides.kernel.model import Model
from verides.notations import Spec

_MOST_WITH_COUNTERS, _MOST_WITH_CLAIMS = 50_000, 20_000


def _answer(model: Model[Any], request: Request, budget: Budget) -> Answer:
    net, identities = plain_net(model), identities_of(model)
    has_claims = bool(model.invariants or model.settled or model.at_end)
    if net and has_claims:  # Claims must be compiled, and slow a large search several times.
        (trial := Markings(net, False)).extend(_MOST_WITH_CLAIMS, budget)
        net = net if trial.frontier else None

    def source_of(with_counters: bool) -> Source:
        if net:
            return Markings(net, with_counters)
        return ChainSearch(machine_of(model, with_counters))

    def solved(source: Source, max_states: int | None) -> Answer:
        solver = Solver(model, source, budget, identities, max_states)
        try:
            return solver.steady_state() if request.at is None else solver.until(request.at)
        except (Drifts, Exhausted):
            if isinstance(source, ChainSearch) and (counter := source.endless_counter()):
                raise NoChain(
                    f"no end of its chain was found, since what happens depends on `{counter}`, "
                    "which only grows. Keep such a counter capped, or as a remainder"
                ) from None
            raise

    found = solved(source_of(False), request.max_states)
    # A counter stays small over a short time, or where what it counts comes to an end.
    most = min(request.max_states or _MOST_WITH_COUNTERS, _MOST_WITH_COUNTERS)
    may_end = request.at is not None or found.has_transient_states
    if may_end and COUNTER in found.left_out.values() and 2 * found.states < most:
        with suppress(NoChain):
            return solved(source_of(True), most)
    return found


def solve(spec: Spec, request: Request) -> Solution:
    model, budget = spec.model, Budget(request.budget, request.progress)
    if model.plan.untimed:
        raise NoMethod("the model has no delays, so time never passes")
    try:
        found = _answer(model, request, budget)
    except Drifts as error:
        raise Unstable(f"{spec.name} is unstable: {error}.") from None
    except NoChain as error:
        raise NoMethod(str(error)) from None
    except MemoryError:
        raise NoMethod("memory is too short to solve it") from None
    if not found.measures:
        reasons = [f"`{name}`, as {reason}" for name, reason in found.left_out.items()]
        raise NoMethod(f"it cannot give {'; '.join(reasons)}" if reasons else "nothing is measured")
    states = counted(found.states, "state")
    size = f", truncated at {states}" if found.is_truncated else f" of {states}"
    return Solution(
        method="chain",
        description=f"its Markov chain{size}",
        measures={name: Value(*figure) for name, figure in found.measures.items()},
        at=request.at,
        notes=found.notes,
        details={
            "states": found.states,
            "arcs": found.rates,
            "truncated": found.is_truncated,
            "closed_classes": found.classes,
            "absorbed": found.is_absorbed,
            "left_out": dict(found.left_out),
        },
    )
