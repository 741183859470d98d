"""Closing cancels the next arrival."""

import doubled_arrivals as faulty

model = faulty.model(repaired=True)
