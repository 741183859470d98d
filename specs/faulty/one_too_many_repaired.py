"""A full car park lets nobody in."""

import one_too_many as faulty

model = faulty.model(repaired=True)
