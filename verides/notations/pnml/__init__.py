"""PNML: nets as editors save them, and the Model Checking Contest's formulas about them.

Each function imports its own module, so that other specs need not wait for an XML parser.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verides.notations.spec import Spec

if TYPE_CHECKING:
    from verides.nets import PetriNet
    from verides.nets.formulas import Formula


def read(path: Path, given: Mapping[str, Any]) -> Spec:
    from verides.notations.pnml import reading

    return reading.read(path, given)


def read_formulas(path: Path, net: PetriNet) -> list[Formula]:
    from verides.notations.pnml import elements, properties

    return properties.formulas_in(elements.opened(path), net)


def to_pnml(net: PetriNet, time_unit: str = "") -> str:
    """The text of a file that reads back to an equal net."""
    from verides.notations.pnml import writing

    return writing.to_pnml(net, time_unit)


def left_out(net: PetriNet) -> list[str]:
    from verides.notations.pnml import writing

    return writing.left_out(net)
