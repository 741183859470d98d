"""The oven also takes the last few trays."""

import last_batch as faulty

model = faulty.model(repaired=True)
