"""One part at a time enters the cell."""

import blocking_deadlock as faulty

model = faulty.model(repaired=True)
