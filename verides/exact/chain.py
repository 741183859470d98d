"""The method that builds a model's Markov chain and solves it."""

from __future__ import annotations

from verides.chains import Budget, ChainSearch, Drifts, NoChain, Solver, machine_of
from verides.exact.little import identities_of
from verides.exact.refusals import NoMethod, Unstable
from verides.exact.request import Request
from verides.exact.result import Solution, Value
from verides.notations import Spec


def solve(spec: Spec, request: Request) -> Solution:
    model, budget = spec.model, Budget(request.budget, request.progress)
    if model.plan.untimed:
        raise NoMethod("the model has no delays, so time never passes")
    try:
        source = ChainSearch(machine_of(model))
        solver = Solver(model, source, budget, identities_of(model), request.max_states)
        found = solver.steady_state() if request.at is None else solver.until(request.at)
    except Drifts as error:
        raise Unstable(f"{spec.name} is unstable: {error}.") from None
    except NoChain as error:
        raise NoMethod(str(error)) from None
    except MemoryError:
        raise NoMethod("memory is too short to solve it") from None
    states = f"{found.states:,} state{'s' * (found.states != 1)}"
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
            "left_out": dict(found.left_out),
        },
    )
