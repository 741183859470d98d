"""CYCLONE: networks of cyclic operations, as construction engineers draw them."""

from verides.cyclone.elements import Combi, Con, Counter, Normal, Queue
from verides.cyclone.operation import Arc, Cyclone, Operation

__all__ = ["Arc", "Combi", "Con", "Counter", "Cyclone", "Normal", "Operation", "Queue"]
