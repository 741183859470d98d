"""The first event opens the shop."""

import idle_model as faulty

model = faulty.model(repaired=True)
