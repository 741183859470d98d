"""Law's job shop: three types of job, each with its own route through five stations.

The parameters are from a public output file of the program in Law, Simulation Modeling and
Analysis; the book was not opened. That one run gives an overall delay of 14.597. Single runs range
from about 9 to 39, so it is no estimate of the mean.
"""

from attrs import frozen

import verides as vd
from verides.flow import Flow, Pool, Source, World, route

time_unit = "hour"
MACHINES = {1: 3, 2: 2, 3: 4, 4: 3, 5: 1}  # by station
MIX = {1: 0.3, 2: 0.5, 3: 0.2}  # by type of job, as are the next two
ROUTES = {1: (3, 1, 2, 5), 2: (4, 1, 3), 3: (2, 5, 1, 4, 3)}
MEANS = {1: (0.5, 0.6, 0.85, 0.5), 2: (1.1, 0.8, 0.75), 3: (1.2, 0.25, 0.7, 0.9, 1.0)}


@frozen
class Job:
    kind: int = vd.draw(vd.Discrete(chances=MIX))


def task(job: Job, world: World) -> vd.Erlang:
    return vd.Erlang(k=2, mean=MEANS[job.kind][world.turn])


def overall_delay(m: vd.Measures) -> float:
    """A type's delay is its mean wait for one task times its number of tasks."""
    return sum(MIX[kind] * m[f"wait[{kind}]"].mean * len(ROUTES[kind]) for kind in MIX)


stations = {n: Pool(f"station{n}", machines).use(task) for n, machines in MACHINES.items()}
jobs = Source(Job, rate=4, by=lambda job, w: job.kind).then(
    route(lambda job, w: ROUTES[job.kind], stations)
)
model = Flow(jobs, derived={"overall_delay": overall_delay})


def rebuilt(mean: float, half_width: float, share: float) -> vd.Expect:
    """The shop is nearly saturated, so the reference is too uncertain for a narrower `share`."""
    source = "200 replications of a separate program that reproduces the published run"
    return vd.Expect(mean, share, source, relative=True, error=half_width)


experiment = vd.Experiment(
    purpose="How long does a job queue in all, in the first 365 days of 8 hours?",
    until=2920,
    reps=200,
    expect={
        "overall_delay": rebuilt(18.78, 1.05, 0.25),
        "wait[1]": rebuilt(22.96 / 4, 1.77 / 4, 0.3),
        "wait[2]": rebuilt(11.44 / 3, 0.73 / 3, 0.3),
        "wait[3]": rebuilt(30.89 / 5, 1.93 / 5, 0.3),
        "station1.wait": rebuilt(3.27, 0.17, 0.25),
        "station2.wait": rebuilt(18.57, 1.77, 0.4),
        "station3.wait": rebuilt(0.185, 0.002, 0.06),
        "station4.wait": rebuilt(7.99, 0.66, 0.4),
        "station5.wait": rebuilt(0.940, 0.014, 0.06),
        "station2.queue": rebuilt(37.3, 3.6, 0.4),
        "station2.utilization": rebuilt(0.9809, 0.0016, 0.007),
    },
)
