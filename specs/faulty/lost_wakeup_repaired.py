"""The clerk looks at the queue after a break."""

import lost_wakeup as faulty

model = faulty.model(repaired=True)
