"""An urgent-care call centre: an operator takes each call, and a nurse rings back two in five.

The model is from the STARS project's tutorial, intro-open-sim. The nurses' offered load is exactly
1, so their queue has no steady state, and their figures hold only for a run of this length.
"""

import verides as vd
from verides.flow import Flow, Pool, Source, when

time_unit = "minute"
calls = Source("call", gap=vd.Exponential(mean=0.6)).then(
    Pool("operator", 13).use(vd.Triangular(low=5, mode=7, high=10)),
    when(vd.Bernoulli(p=0.4), Pool("nurse", 10).use(vd.Uniform(low=10, high=20))),
)
model = Flow(calls)


def tutorial(mean: float, half_width: float) -> vd.Expect:
    source = "the tutorial's own code on SimPy 4.1.2, 400 replications"
    return vd.Expect(mean, 0.2, source, relative=True, error=half_width)


experiment = vd.Experiment(
    purpose="How long do callers wait in the first 1,000 minutes?",
    until=1000,
    reps=1000,
    expect={"operator.wait": tutorial(3.305, 0.200), "nurse.wait": tutorial(16.09, 1.08)},
    note="Utilization is not compared: the tutorial's leaves out calls still going on at the end.",
)
