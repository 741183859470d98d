"""A patient who gives up hands the wheelchair back."""

import reneging_leak as faulty

model = faulty.model(repaired=True)
