"""A day at a treatment centre, from 06:00, with Poisson arrivals whose rate changes by the hour.

The model is the STARS project's treat-sim 2.2.0, after Nelson (2013). That program draws each gap
at the rate of the hour in which it begins. Here the rate changes exactly on the hour.
"""

import verides as vd
from verides import Bernoulli, Exponential, Lognormal, Normal
from verides.flow import Flow, Pool, Source, Timetable, leave, when

time_unit = "minute"
PROFILE = (71, 84, 265, 313, 444, 788, 942, 542, 494, 361, 348, 866, 541, 345, 159, 122, 66, 63)
patients = Source("patient", rate=Timetable([n / 30 / 60 for n in PROFILE], every=60)).then(
    Pool("triage").use(Exponential(mean=3)),
    when(
        Bernoulli(p=0.12),
        Pool("stabilisation", 2).use(Exponential(mean=90)),
        Pool("trauma_treatment").use(Lognormal(mean=30, variance=4)),
        leave("trauma"),
    ),
    Pool("registration").use(Lognormal(mean=5, variance=2)),
    Pool("examination", 3).use(Normal(mean=16, variance=3).clipped(low=0.5)),
    when(Bernoulli(p=0.6), Pool("treatment").use(Lognormal(mean=13.3, variance=2))),
    leave("non_trauma"),
)
model = Flow(patients)


def treat_sim(mean: float, half_width: float, share: float = 0.1) -> vd.Expect:
    source = "treat-sim 2.2.0 on SimPy 4.1.2 with exact arrivals, 1,000 replications"
    return vd.Expect(mean, share, source, relative=True, error=half_width)


experiment = vd.Experiment(
    purpose="How many patients get through in 19 hours, and where do they wait?",
    until=1140,
    reps=1000,
    expect={
        "arrivals": vd.Expect((sum(PROFILE) + PROFILE[0]) / 30, 1.5, "the area under the rate"),
        "throughput": treat_sim(166.03, 0.51, 0.01),
        "unfinished": treat_sim(63.84, 0.98, 0.05),
        "triage.wait": treat_sim(31.30, 1.12),
        "registration.wait": treat_sim(103.72, 1.45, 0.05),
        "examination.wait": treat_sim(25.40, 0.54),
        "treatment.wait": treat_sim(134.26, 1.62, 0.05),
        "stabilisation.wait": treat_sim(153.38, 4.76),
        "trauma_treatment.wait": treat_sim(17.68, 0.81, 0.15),
        "non_trauma.time": treat_sim(228.28, 1.46, 0.03),
        "trauma.time": treat_sim(292.40, 4.66, 0.05),
    },
    note="Utilization is not compared: treat-sim's counts work past the end, and can exceed 1.",
)
