"""Of a discharge and an admission at one instant, the discharge goes first."""

import tie_race as faulty

model = faulty.model(repaired=True)
