"""The formula for a model, where its assumptions hold."""

from __future__ import annotations

from verides.exact.refusals import NoMethod
from verides.exact.request import Request
from verides.exact.result import Solution
from verides.notations import Spec


def solve(spec: Spec, request: Request) -> Solution:
    raise NoMethod("none is known for this model")
