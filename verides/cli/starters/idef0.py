"""A clerk checks and then files each form, as an IDEF0 model."""

import verides as vd
from verides.idef0 import Box, Idef0

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in arrival_rate=0.4.
def model(arrival_rate: float = 0.5, mean_service: float = 1.0):
    # A box turns inputs into outputs, under its controls, by means of its mechanisms.
    # One label is one arrow. Leaves take time.
    shared, half = (
        {"controls": "rules", "mechanisms": "clerk"},
        vd.Exponential(mean=mean_service / 2),
    )
    check = Box("Check", inputs="form", outputs="checked", time=half, **shared)
    file = Box("File", inputs="checked", outputs="record", time=half, **shared)
    # The top box is A0. Its children are A1 and A2, and must balance its arrows.
    top = Box("Handle forms", inputs="form", outputs="record", children=[check, file], **shared)
    return Idef0(
        top,
        units={"clerk": 1},  # How many there are of each mechanism.
        arrivals={"form": vd.Exponential(rate=arrival_rate)},  # The gaps between inputs.
        # A claim is tested at every event, and `verides check` proves it for every run.
        invariants={
            "the clerk does one thing at a time": lambda m: (
                m.active("Check") + m.active("File") <= 1
            )
        },
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(arrival_rate, mean_service):
    theory = vd.Expect(arrival_rate * mean_service, tolerance=0.01, source="the utilization law")
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"clerk.utilization": theory})
