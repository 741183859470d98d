"""Everybody takes the lower-numbered tool first."""

import circular_wait as faulty

model = faulty.model(repaired=True)
