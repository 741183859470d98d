"""Specs: a model with its parameters and experiments, read from whichever notation it is in."""

from verides.experiments import Expect, ExpectTable, Experiment
from verides.notations.loading import load
from verides.notations.parameters import assignments
from verides.notations.spec import Spec, SpecError

__all__ = ["Expect", "ExpectTable", "Experiment", "Spec", "SpecError", "assignments", "load"]
