"""The slots and tables of a search's frame, and the few primitives that only a search needs."""
# mypy: disable-error-code="empty-body"

from verides.native.linker import intrinsic
from verides.native.runtime.machine import MACHINE_REQUESTS, RAISED, slot_numbering

_reserve = slot_numbering()


# Addresses of regions that never move. Each is ROOM bytes, of which only those in use are real.
REGIONS = STATES, PARENTS, MARKS, TABLE, EDGES, POOL, POOL_TABLE = [_reserve() for _ in range(7)]
# These are SCRATCH_ROOM bytes.
SCRATCHES = BATCH, TEXT, PICKS, SPANS, LOOSE, ZONED, ZONE, HEAP = [_reserve() for _ in range(8)]
ROOM, SCRATCH_ROOM = _reserve(), _reserve()

# The set of states. State 0 is the origin, from which the model's start leads to the first.
FOUND, EXPANDED, MOST_STATES, STRIDE, TABLE_MASK, MARK_STRIDE = (_reserve() for _ in range(6))
EDGE_COUNT, KEEPS_EDGES, DOUBTFUL_EDGES, BATCH_SIZE = (_reserve() for _ in range(4))
POOL_SIZE, POOL_COUNT, POOL_MASK, CURSOR = (_reserve() for _ in range(4))
PAUSE_AT, MISFIT, TRACING, START_EDGES = (_reserve() for _ in range(4))
MARKS_KINDS = _reserve()
"""Whether a state's mark is the kind of the move that found it, and every state is sure."""

# The step in progress.
CURRENT, FAILED, LABEL, MEMBER, RESULT, TAKEN, STAGED = (_reserve() for _ in range(7))
DEPTH, KNOWN_DEPTH, SPAN_COUNT, HEAP_MARK = (_reserve() for _ in range(4))
PRUNED = -1
"""In FAILED: the choices so far cannot all happen. Above 0 it numbers a contract."""

# The calendar. CALENDAR is its number in the pool, and the last field of a state.
CALENDAR, HAS_CALENDAR, ENTRY_WORDS, LOOSE_COUNT, ZONED_COUNT = (_reserve() for _ in range(5))
STOPPED, TIMING, BOUNDED, GUARDS_GUESS = (_reserve() for _ in range(4))

# The model's tables. A list is two slots: its first slot, and the one after its last.
FIELDS, EARLY, LATE, TIMERS, ALWAYS, WATCHED, SETTLED, AT_END = (_reserve(2) for _ in range(8))
RACERS = _reserve(2)
"""Timers that need no calendar, since the state alone says which of them may fire next."""
RULES, ORIGIN, HITS = (_reserve() for _ in range(3))

SEARCH_SLOTS = _reserve()

# A field: where a leaf lies in the frame and in a packed state. OLD takes three words.
SLOT, SHAPE, PLACE, SHIFT, MASK, BASE, UNFIT, PACKED, OLD = range(9)
FIELD = OLD + 3
# A rule. WRITES lists fields' slots, and ARGUMENTS lists pairs of SLOT and SHAPE.
FIRE, GUARD, START_TIMER, NUMBER, MEMBERS, MEMORY, ENDS_GROUP, FIRED, WRITES = range(9)
ARGUMENTS, RULE = WRITES + 2, WRITES + 4
# Where something was seen: the first such state that is surely reached, and the first few of any.
SURE_HIT, HIT_COUNT, FIRST_HITS = range(3)
HIT = FIRST_HITS + 4

# The low bits of an edge's label. The rule's number is above them.
# An AVOIDABLE edge is one that a run need never take, given the right continuous draws.
DOUBTFUL, TIED, TAKES_TIME, AVOIDABLE, RULE_SHIFT = 1, 2, 4, 8, 4
KIND_SHIFT = 32
"""In the batch, a label may have its move's kind above the half that is kept."""
# A state's first byte of marks. One byte for each `recoverable` claim follows.
SURE, DEAD, CUT, SETTLES = 1, 2, 4, 8

REPORT = MACHINE_REQUESTS
"""Asks Python to look at a step, while TRACING."""
NO_ROOM, FULL, BRANCHY, CROWDED = range(RAISED + 1, RAISED + 5)
"""Why a search was left: memory, MOST_STATES, one state's successors, or its timed entries."""

_AT = "{out}.a = inttoptr i64 {0} to ptr\n{out}.p = getelementptr iN, ptr {out}.a, i64 {1}\n"
_LOAD = _AT + "{out}.v = load iN, ptr {out}.p, {memory}\n{out} = zext iN {out}.v to i64"
_STORE = _AT + "{out}.v = trunc i64 {2} to iN\nstore iN {out}.v, ptr {out}.p, {memory}"


@intrinsic(_LOAD.replace("iN", "i8"))
def load_byte(address: int, at: int) -> int: ...


@intrinsic(_STORE.replace("iN", "i8"))
def store_byte(address: int, at: int, value: int) -> None: ...


@intrinsic(_LOAD.replace("iN", "i32"))
def load_half(address: int, at: int) -> int: ...


@intrinsic(_STORE.replace("iN", "i32"))
def store_half(address: int, at: int, value: int) -> None: ...


@intrinsic("{out} = lshr i64 {0}, {1}")
def shifted_down(word: int, count: int) -> int:
    """With zeros coming in at the top."""


@intrinsic(
    "{out}.p = inttoptr i64 {0} to ptr\n"
    "call void @llvm.memset.p0.i64(ptr {out}.p, i8 0, i64 {1}, i1 false)"
)
def clear(address: int, size: int) -> None: ...


@intrinsic("{out}.f = inttoptr i64 {0} to ptr\ncall void {out}.f(ptr %frame)")
def invoke(function: int) -> None:
    """One of the model's functions. They take and give everything through the frame."""
