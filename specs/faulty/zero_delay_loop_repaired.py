"""A round takes a minute even when there is nothing to pack."""

import zero_delay_loop as faulty

model = faulty.model(repaired=True)
