"""Activity cycle diagrams, run by the three-phase rule."""

from verides.acd.cycles import ACD, Cycles, Leg
from verides.acd.parts import Activity, Entity, Queue

__all__ = ["ACD", "Activity", "Cycles", "Entity", "Leg", "Queue"]
