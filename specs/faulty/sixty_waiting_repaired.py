"""Diverted calls are counted."""

import sixty_waiting as faulty

model = faulty.model(repaired=True)
