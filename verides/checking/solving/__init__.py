"""Search guided by a solver. It hands in only scripts, so it may read floats as reals."""

from verides.checking.solving.method import GuidedSearch
from verides.checking.solving.realising import Step, realise

__all__ = ["GuidedSearch", "Step", "realise"]
