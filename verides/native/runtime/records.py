"""Records hold what does not fit in a calendar's item: longer arguments, and links into groups.

Each rule has a kind, which is a run of slots. A rule is *indexed* if its entries are ever looked
for, and only then can they be cancelled or paused.
"""

from verides.native.runtime.machine import get
from verides.native.runtime.slots import KINDS

# A kind starts as the pool of its records. Its size is 0 if the rule needs none.
INDEXES, INDEX_COUNT, LINKS, IS_TIMER, KEY_START, KIND = range(2, 8)
"""LINKS and KEY_START are fields of a record: where its links and its scalar arguments start."""

# A record. TICKET is the order of the one item in the calendar that still stands for it.
RULE, TICKET, DUE, ORDER, RANK, ARGUMENTS = range(6)
UNUSED, PAUSED = 0, -1


def kind_of(rule: int) -> int:
    return get(KINDS) + rule * KIND
