"""The slots of a run's frame that every model has. Those of the model itself come after."""

from verides.native.runtime.machine import MACHINE_REQUESTS, slot_numbering

_reserve = slot_numbering()


# As in a snapshot. BURST_END is EVENTS plus the allowance, and STOPPED numbers a reason from 1.
NOW, EVENTS, SCHEDULED, BLURRED, BURST_END, STOPPED = (_reserve() for _ in range(6))
BURST_LIMIT, PER_UNIT = _reserve(), _reserve()
FRESH = _reserve()
"""Set until the first event is done. Nothing is assumed of a snapshot, so it checks everything."""
COMING, MET = _reserve(), _reserve()
"""As the loop returns: the tick of the next event, and whether the stop condition holds."""
HEEDS_CONDITION = _reserve()
"""Cleared for an advance that is to pass over the stop condition."""
LAST_EVENT = _reserve()
"""The value of EVENTS at which the loop returns to Python."""

# The calendar.
PENDING = _reserve()
"""How many entries there are, not counting the cancelled."""
CANCELLED, DRAINED = _reserve(), _reserve()
NEXT, GROUND, CEILING, HORIZON = (_reserve() for _ in range(4))
HEAP, HEAP_SIZE, HEAP_ROOM, STRAIN = (_reserve() for _ in range(4))
BUCKETS, BASE, REACH = (_reserve() for _ in range(3))
DEPTH = 11
OCCUPIED = _reserve(DEPTH)
"""For each level of buckets, a bit for each that holds anything."""
CHUNKS = _reserve(2)
FEW, MOST_GATHERED = 20, 400
"""Numbers of entries. The near tier has room for FEW more than it was filled with, or than FEW."""
NEAR = _reserve(4 * (MOST_GATHERED + 2 * FEW + 2))
BINS = _reserve(1 << MOST_GATHERED.bit_length())

# Where the model's own descriptions start, and the table of groups.
KINDS, HAS_RECORDS, TABLE, TABLE_MASK, GROUPS = (_reserve() for _ in range(5))
NO_GROUP = _reserve(8)

# Immediate events.
CHOICES, CHOICE_STREAM, CHOSEN_MEMBER = (_reserve() for _ in range(3))

STOCKING = _reserve()
"""Set if there are so many streams that each keeps a few variates in its cell."""
NOTES = _reserve(2)
"""The pool of the notes that families take."""

LOG = _reserve()
"""Where the next bin for a sketch is to be written, or 0 in a run that keeps none."""
LOG_START, LOG_END, LOG_HINTS = (_reserve() for _ in range(3))

RUN_SLOTS = _reserve()

# What a run asks of Python.
REFILL, RESOLVE, DRAIN = range(MACHINE_REQUESTS, MACHINE_REQUESTS + 3)
