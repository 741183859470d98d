"""A start that is due goes before anything else."""

import milling_starts_twice as faulty

model = faulty.model(repaired=True)
