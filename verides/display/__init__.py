"""A result describes itself once, as blocks. Its text and its HTML are both made from those."""

from verides.display.blocks import (
    Block,
    Blocks,
    Cell,
    Heading,
    More,
    Next,
    Note,
    Picture,
    Section,
    Table,
    Text,
    Verdict,
    ends,
    first,
)
from verides.display.displayed import Displayed

__all__ = [
    "Block",
    "Blocks",
    "Cell",
    "Displayed",
    "Heading",
    "More",
    "Next",
    "Note",
    "Picture",
    "Section",
    "Table",
    "Text",
    "Verdict",
    "ends",
    "first",
]
