"""Work starts only while fewer are busy than are on duty."""

import shift_change as faulty

model = faulty.model(repaired=True)
