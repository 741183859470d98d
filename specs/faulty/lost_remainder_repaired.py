"""Bottles that fill no crate stay on the belt."""

import lost_remainder as faulty

model = faulty.model(repaired=True)
