"""A shift with no parts reports no yield."""

import quiet_shift as faulty

model = faulty.model(repaired=True)
