"""A repair resumes the job that the breakdown paused."""

import never_resumed as faulty

model = faulty.model(repaired=True)
