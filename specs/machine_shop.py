"""SimPy's machine shop: ten machines break down, and their repairer drops other work to mend them.

The model is the example of that name in SimPy 3.0.12. A part's time is drawn again if it is
negative, which the original overlooks.
"""

import verides as vd
from verides.flow import Failure, Flow, Pool, Source, leave

time_unit = "minute"
repairer, work = Pool("repairer"), vd.Normal(mean=10, sd=2).truncated(low=0)
fails = Failure(gap=vd.Exponential(mean=300), repair=repairer.use(30), work="resume")
model = Flow(
    Source("part", population=10).then(Pool("machine", 10, fails=fails).use(work), leave("parts")),
    Source("chore", population=1).then(repairer.use(30, priority=1, preempted="resume")),
)

SIMPY = "the example's own code on SimPy 4.1.2, 100 replications"
THEORY = "the steady state of M/D/1 with ten sources, in which a machine works 0.821 of the time"
experiment = vd.Experiment(
    purpose="How many parts are made in four weeks?",
    until=40320,
    reps=100,
    expect={
        "parts": vd.Expect(33118, 0.0075, SIMPY, relative=True, error=82, runs=100),
        "machine.busy": vd.Expect(8.21, 0.04, THEORY),
        "repairer.utilization": vd.Expect(1, 0.05, "there is always a chore to do"),
    },
)
