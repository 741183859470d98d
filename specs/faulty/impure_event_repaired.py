"""The coin is a declared draw."""

import impure_event as faulty

model = faulty.model(repaired=True)
