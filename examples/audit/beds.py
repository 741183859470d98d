"""One bed, a stay of 10, and patients who give up after 3."""

import verides as vd
from verides.flow import Flow, Pool, Source

bed = Pool("bed")
model = Flow(Source("patient", gap=vd.Exponential(mean=6)).then(bed.use(10, patience=3)))
