"""Petri nets: the one token game, on which other notations are built too."""

from verides.nets.marking import Marking
from verides.nets.net import Net, PetriNet, net_of
from verides.nets.nodes import Activity, Branch, Place, Transition

__all__ = ["Activity", "Branch", "Marking", "Net", "PetriNet", "Place", "Transition", "net_of"]
