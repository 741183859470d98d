"""The end of a workflow net, where the file does not state it.

Shape alone is not enough: in a net from any other tool, a marking where nothing can fire is a
deadlock, as it is in the Model Checking Contest.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from verides.nets import Activity, Place, Transition
from verides.notations.pnml.elements import Element

_TOOLS = ("WoPeD", "ProM", "Yasper")


def is_from_a_workflow_tool(net: Element) -> bool:
    """pm4py does not sign a file, but writes final markings even if they are empty."""
    return any(
        each.tag == "finalmarkings" or each.attributes.get("tool") in _TOOLS
        for each in net.descendants()
    )


def implied_end(
    places: Mapping[str, Place], transitions: Sequence[Transition | Activity]
) -> str | None:
    """The one place that no arc leaves, if the only token is in the one that no arc enters."""
    starts = places.keys() - {name for each in transitions for name in each.outputs}
    ends = places.keys() - {name for each in transitions for name in each.inputs}
    marking = {name: place.tokens for name, place in places.items() if place.tokens}
    is_workflow = len(starts) == len(ends) == 1 and marking == dict.fromkeys(starts - ends, 1)
    return ends.pop() if is_workflow and marking else None
