"""A ferry loads no more cars than are waiting."""

import empty_pop as faulty

model = faulty.model(repaired=True)
