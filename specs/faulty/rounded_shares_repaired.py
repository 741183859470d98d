"""The last threshold is exactly 1."""

import rounded_shares as faulty

model = faulty.model(repaired=True)
