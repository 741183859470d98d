"""Every arrival schedules the next."""

import milling_never_queues as faulty

model = faulty.model(repaired=True)
experiment = faulty.experiment
