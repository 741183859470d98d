"""Many runs of one spec: sweeps, scenarios and probabilities, here or on a Dask cluster."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Probability", "Sweep"]

if TYPE_CHECKING:
    from verides.studies.probability import Probability
    from verides.studies.results import Sweep
else:

    def __getattr__(name):
        """A single run comes through this package too, and need not load these."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "results" if name == "Sweep" else "probability"
        return getattr(import_module(f"{__name__}.{home}"), name)
