"""CYCLONE: networks of cyclic operations, as construction engineers draw them."""

from verides.cyclone.elements import Combi, Con, Counter, Normal, Queue
from verides.cyclone.operation import Cyclone

__all__ = ["Combi", "Con", "Counter", "Cyclone", "Normal", "Queue"]
