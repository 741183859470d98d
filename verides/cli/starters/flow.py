"""Customers queue for one clerk, as a flow."""

import verides as vd
from verides.flow import Flow, Pool, Source, leave

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    # A pool has units, for which entities queue. Its waits and utilization are measured.
    clerk = Pool("clerk", 1)
    # A source makes entities, here in a Poisson stream. Each takes the steps in `then`.
    customers = Source("customer", rate=arrival_rate).then(
        clerk.use(vd.Exponential(mean=mean_service)),  # Seize, delay and release.
        leave("served"),
    )
    # A claim is tested at every event, and `verides check` proves it for every run.
    # These must hold once all the events of an instant have fired.
    claims = {
        "nobody waits for an idle clerk": lambda w: w.waiting(clerk) == 0 or w.busy(clerk) > 0
    }
    return Flow(customers, settled=claims)


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"clerk.utilization": theory})
