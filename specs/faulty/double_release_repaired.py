"""Only the common exit releases the pallet."""

import double_release as faulty

model = faulty.model(repaired=True)
