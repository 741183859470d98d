"""Reviews are far enough apart for every delivery to land between them."""

import late_delivery as faulty

model = faulty.model(repaired=True)
