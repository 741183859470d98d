"""The methods, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from attrs import evolve

from verides.exact.refusals import NoMethod, Unsolved
from verides.exact.request import Request
from verides.exact.result import Solution
from verides.notations import Spec
from verides.notations.kendall import Queue

METHODS = ("formula", "chain", "approximation")
"""Each is a module here with `solve(spec, request)`, loaded only when its turn comes."""
_SECONDS_TO_COMPLETE = 5.0


def solve(spec: Spec, request: Request) -> Solution:
    reasons = []
    for name in METHODS:
        is_exact = name != "approximation"
        if request.method not in ("auto", name) or not (is_exact or request.approximate):
            continue
        try:
            return _completed(_method(name)(spec, request), spec, request)
        except NoMethod as refusal:
            reasons += [f"  No {name}: {str(refusal).rstrip('.')}."] * is_exact
    advice = "  `verides run` estimates the measures."
    if isinstance(spec.model.origin, Queue) and request.at is None and not request.approximate:
        advice += " `--approximate` may give a rough figure at once."
    raise NoMethod("\n".join([f"{spec.name} has no exact answer here.", *reasons, advice]))


def _method(name: str) -> Callable[[Spec, Request], Solution]:
    method: Callable[[Spec, Request], Solution] = import_module(f"verides.exact.{name}").solve
    return method


def _completed(solution: Solution, spec: Spec, request: Request) -> Solution:
    """With what the chain can soon add to a formula, and a note of what is still missing."""
    added, notes = {}, list(solution.notes)
    if solution.missing and request.method == "auto":
        brief = evolve(request, budget=min(request.budget, _SECONDS_TO_COMPLETE))
        with suppress(Unsolved):
            chain = _method("chain")(spec, brief)
            added = {name: chain[name] for name in solution.missing if name in chain.measures}
            notes += [f"{', '.join(added)}: by {chain.description}."] * bool(added)
    missing = tuple(name for name in solution.missing if name not in added)
    notes += [f"The formula does not give {', '.join(missing)}."] * bool(missing)
    measures = {**solution.measures, **added}
    return evolve(solution, measures=measures, missing=missing, notes=tuple(notes))
