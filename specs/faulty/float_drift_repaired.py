"""The level is compared with a margin."""

import float_drift as faulty

model = faulty.model(repaired=True)
