"""The methods, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module

from verides.exact.refusals import NoMethod
from verides.exact.request import Request
from verides.exact.result import Solution
from verides.notations import Spec

METHODS = ("formula", "approximation")
"""Each is a module here with `solve(spec, request)`, loaded only when its turn comes."""


def solve(spec: Spec, request: Request) -> Solution:
    reasons = []
    for name in METHODS:
        is_exact = name != "approximation"
        if request.method not in ("auto", name) or not (is_exact or request.approximate):
            continue
        method: Callable[[Spec, Request], Solution] = import_module(f"verides.exact.{name}").solve
        try:
            return method(spec, request)
        except NoMethod as refusal:
            reasons += [f"  No {name}: {str(refusal).rstrip('.')}."] * is_exact
    advice = "  `verides run` estimates the measures."
    raise NoMethod("\n".join([f"{spec.name} has no exact answer here.", *reasons, advice]))
