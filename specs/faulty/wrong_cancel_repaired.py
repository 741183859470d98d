"""A jam cancels the job of its own loom."""

import wrong_cancel as faulty

model = faulty.model(repaired=True)
