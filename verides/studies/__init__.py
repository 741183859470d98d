"""Many runs of one spec: sweeps, scenarios and probabilities, here or on a Dask cluster."""

from verides.studies.grids import Case, cases
from verides.studies.points import Point
from verides.studies.probability import Probability, probability
from verides.studies.recipes import Recipe
from verides.studies.results import Difference, Sweep
from verides.studies.sweeping import sweep

__all__ = [
    "Case",
    "Difference",
    "Point",
    "Probability",
    "Recipe",
    "Sweep",
    "cases",
    "probability",
    "sweep",
]
