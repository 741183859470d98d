"""Activity cycle diagrams, run by the three-phase rule."""

from verides.acd.cycles import ACD
from verides.acd.parts import Activity, Entity, Queue

__all__ = ["ACD", "Activity", "Entity", "Queue"]
