"""One loader fills two trucks, as a CYCLONE network."""

import verides as vd
from verides.cyclone import Combi, Counter, Cyclone, Normal, Queue

time_unit = "minute"


# The keyword defaults are parameters. Set them on the command line, as in mean_trip=5.
def model(mean_load: float = 2.0, mean_trip: float = 4.0):
    loading = vd.Exponential(mean=mean_load)
    return Cyclone(
        Queue("trucks", 2),  # Idle units wait in QUEUEs.
        Queue("loader", 1),
        # A COMBI starts once each QUEUE that it needs has a unit. A unit then goes along every arc.
        Combi("load", loading, needs=["trucks", "loader"], to=["haul", "loader"]),
        # A NORMAL starts for every unit that reaches it.
        Normal("haul", vd.Exponential(mean=mean_trip), to="loads"),
        Counter("loads", to="trucks"),  # The COUNTER measures production.
        # A claim is tested at every event, and `verides check` proves it for every run.
        # These must hold once all the events of an instant have fired.
        settled={
            "no truck is lost": lambda m: m["trucks"] + m.active("load") + m.active("haul") == 2
        },
    )


# What theory says. A report passes only if the simulation agrees within the tolerance.
def experiment(mean_load, mean_trip):
    ratio = mean_trip / mean_load
    theory = vd.Expect(
        ratio**2 / (2 + 2 * ratio + ratio**2), tolerance=0.01, source="Erlang's loss formula"
    )
    return vd.Experiment(until=100_000, warmup=1000, reps=10, expect={"loader.idle": theory})
