"""Petri nets: the one token game, on which other notations are built too."""

from verides.nets.marking import Marking
from verides.nets.net import Net, PetriNet, net_of
from verides.nets.nodes import Activity, Branch, Place, Transition
from verides.nets.structure import place_invariants, structure, transition_invariants
from verides.nets.subnets import Subnet

__all__ = [
    "Activity",
    "Branch",
    "Marking",
    "Net",
    "PetriNet",
    "Place",
    "Subnet",
    "Transition",
    "net_of",
    "place_invariants",
    "structure",
    "transition_invariants",
]
