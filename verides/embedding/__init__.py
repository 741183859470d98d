"""For a host that owns the loop."""

from verides.embedding.events import Event
from verides.embedding.halts import Halt, Reason
from verides.embedding.simulation import Simulation

__all__ = ["Event", "Halt", "Reason", "Simulation"]
