"""The route is a tuple."""

import mutable_argument as faulty

model = faulty.model(repaired=True)
