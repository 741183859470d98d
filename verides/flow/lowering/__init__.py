"""A flow into an ordinary model.

An entity is always in one *place*: a line, in the state, or a stage, in the calendar. Between
places it makes a *move*, a closure over the steps that take no time. What it holds is known for
each place, so the invariants are sums of queue lengths and pending events, which a prover can
follow. Whatever runs during an event is written in the compiled subset.
"""

from verides.flow.lowering.assembly import lower

__all__ = ["lower"]
