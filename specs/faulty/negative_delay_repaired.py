"""A late bus leaves at once."""

import negative_delay as faulty

model = faulty.model(repaired=True)
