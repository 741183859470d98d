"""Search guided by a solver. It hands in only scripts, so it may read floats as reals."""

from verides.checking.guided.method import GuidedSearch
from verides.checking.guided.realising import Step, realise

__all__ = ["GuidedSearch", "Step", "realise"]
