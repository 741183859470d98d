"""An order is filled only as far as the stock goes."""

import oversold as faulty

model = faulty.model(repaired=True)
