"""Specs: a model with its parameters and experiments, read from whichever notation it is in."""

from verides.notations.loading import load
from verides.notations.parameters import assignments
from verides.notations.spec import Spec, SpecError

__all__ = ["Spec", "SpecError", "assignments", "load"]
