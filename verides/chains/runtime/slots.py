"""What a chain's frame has beyond that of a search."""

from verides.native.runtime.search import frame as f

# Addresses of regions: a weight for each edge, what edges record, and each state's averages.
REGIONS = WEIGHTS, NOTES, LEVELS = range(f.SEARCH_SLOTS, f.SEARCH_SLOTS + 3)
OWN_ROOM, NOTE_COUNT, WEIGHT, RATE, KEEPS_AGES, _LISTS = range(LEVELS + 1, LEVELS + 7)
# Lists, of two slots each.
AVERAGES, SERIALS, CHAIN_SLOTS = range(_LISTS, _LISTS + 6, 2)

# A note is what one `observe` or `count` did. Its code is its site, with its key above that.
EDGE_OF, CODE, VALUE, NOTE = range(4)
KEY_SHIFT = 20
# Where serial numbers are kept: in a slot, in a column of the rows there, or in an argument.
KIND, WHERE, OFFSET, SHAPE_OF, SERIAL = range(5)
COUNTER, IN_SLOT, IN_ROWS, IN_CALENDAR = range(4)

# In FAILED, below the explorer's PRUNED: why a step is no step of a Markov chain.
GUESSED, BY_DUE_TIME, NEEDS_AGES, DISORDERED = range(-5, -1)
REFUSED = f.CROWDED + 1
"""The status with which the search is then left."""
