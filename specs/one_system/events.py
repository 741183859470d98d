"""Trucks are loaded, weighed and sent on a trip, as plain events."""

from attrs import evolve, frozen

import verides as vd

time_unit = "minute"


@frozen
class Mine:
    at_loaders: vd.Count
    at_scale: vd.Count = 0


def model(
    trucks: int = 6,
    loaders: int = 2,
    load_time=vd.Exponential(mean=10),
    weigh_time=vd.Exponential(mean=12),
    trip_time=vd.Exponential(mean=60),
):
    def loaded(s, now):
        effects = [vd.schedule(loaded, after=load_time)] if s.at_loaders > loaders else []
        if s.at_scale == 0:
            effects.append(vd.schedule(weighed, after=weigh_time))
        return Mine(s.at_loaders - 1, s.at_scale + 1), effects

    def weighed(s, now):
        effects = [vd.schedule(weighed, after=weigh_time)] if s.at_scale > 1 else []
        return evolve(s, at_scale=s.at_scale - 1), [*effects, vd.schedule(back, after=trip_time)]

    def back(s, now):
        effects = [vd.schedule(loaded, after=load_time)] if s.at_loaders < loaders else []
        return evolve(s, at_loaders=s.at_loaders + 1), effects

    def is_whole(s, pending):
        return s.at_loaders + s.at_scale + pending(back) == trucks

    return vd.Model(
        initial=Mine(trucks),
        events=[loaded, weighed, back],
        start=[vd.schedule(loaded, after=load_time)] * min(trucks, loaders),
        invariants={"no truck is lost": is_whole},
        averages={
            "loading_now": lambda s: min(s.at_loaders, loaders),
            "waiting_for_scale": lambda s: max(s.at_scale - 1, 0),
            "weighing_now": lambda s: min(s.at_scale, 1),
        },
    )


experiment = vd.Experiment(
    until=200_000,
    warmup=1000,
    reps=10,
    expect={
        "weighing_now": vd.Expect(0.74266, 0.01, "the closed network's product form"),
        "waiting_for_scale": vd.Expect(0.88673, 0.02, "the same"),
    },
)
