"""A model's Markov chain: built by the explorer, solved with SciPy, and its error bounded."""

from verides.chains.measures import Identities, Little
from verides.chains.refusals import Budget, Drifts, NoChain
from verides.chains.solving import Answer, Solver

__all__ = ["Answer", "Budget", "Drifts", "Identities", "Little", "NoChain", "Solver"]
