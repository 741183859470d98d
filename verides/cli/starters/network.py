"""Jobs visit a processor and a disk, as a queueing network."""

import verides as vd
from verides.flow import Network, Station

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    # A network brings its own claims, such as that no job is lost. `verides check` proves them.
    return Network(
        # A station is one queue, served in order of arrival. `arrivals` is a rate, from outside.
        [
            Station("cpu", vd.Exponential(mean=mean_service / 2), arrivals=arrival_rate),
            Station("disk", vd.Exponential(mean=1), servers=1),
        ],
        # The chances of going from one to another. The rest leave, so the cpu has 2 visits a job.
        routing={"cpu": {"disk": 0.5}, "disk": {"cpu": 1}},
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"cpu.utilization": theory})
