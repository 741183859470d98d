"""A reply cancels its time-out."""

import stale_timer as faulty

model = faulty.model(repaired=True)
