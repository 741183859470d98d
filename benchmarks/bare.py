"""Flows written out as bare events, with the statistics and invariants that a flow has."""

from attrs import evolve, frozen, make_class

import verides as vd


@frozen
class Station:
    busy: int = 0
    waiting: vd.Queue[tuple[float, float]] = vd.Queue()
    """When each came to the system, and to this queue."""


class Desk:
    """A pool that one step uses. `onward(s, now, born, chance)` takes one who is done."""

    def __init__(self, name, units, time):
        self.name, self.units, self.time = name, units, time
        self.wait, self.stream = f"{name}.wait", f"{name}.time"

        def done(s, now, born, *, chance=vd.draws()):
            here, effects = self.of(s), []
            if here.waiting:
                (first, since), rest = here.waiting.pop()
                here, effects = evolve(here, waiting=rest), self.begin(first, now - since)
            else:
                here = evolve(here, busy=here.busy - 1)
            s, more = self.onward(self.having(s, here), now, born, chance)
            return s, [*effects, *more]

        done.__name__, self.done = f"{name}.done", done

    def of(self, s):
        return getattr(s, self.name)

    def having(self, s, station):
        return evolve(s, **{self.name: station})

    def begin(self, born, waited):
        ends = vd.schedule(self.done, born, after=self.time, stream=self.stream)
        return [vd.observe(self.wait, waited), ends]

    def join(self, s, now, born, chance):
        here = self.of(s)
        if here.busy < self.units:
            return self.having(s, evolve(here, busy=here.busy + 1)), self.begin(born, 0.0)
        return self.having(s, evolve(here, waiting=here.waiting.push((born, now)))), []

    def contracts(self):
        units, done = self.units, self.done
        return {
            "invariants": {
                "units are held": lambda s, pending: self.of(s).busy == pending(done),
                "no grant while full": lambda s: self.of(s).busy <= units,
            },
            "settled": {"idle": lambda s: self.of(s).busy == units or not self.of(s).waiting},
            "averages": {
                "queue": lambda s: len(self.of(s).waiting),
                "busy": lambda s: self.of(s).busy,
            },
        }


def leaving(name):
    measure = f"{name}.time"

    def leave(s, now, born, chance):
        stay = [vd.observe(measure, now - born), vd.observe("time_in_system", now - born)]
        return evolve(s, inside=s.inside - 1), stay

    return leave


def branch(law, stream, yes, no):
    def choose(s, now, born, chance):
        return yes(s, now, born, chance) if chance(law, stream) else no(s, now, born, chance)

    return choose


def system(desks, source, rates, every=None):
    """Poisson arrivals at the first desk. Of several rates, each lasts for `every` in turn."""
    stream = f"{source}.gap"

    def next_arrival(rate):
        return vd.schedule(arrive, after=vd.Exponential(rate=rate), stream=stream)

    def arrive(s, now, *, chance=vd.draws()):
        s, effects = desks[0].join(evolve(s, inside=s.inside + 1), now, now, chance)
        return s, [vd.count("arrivals"), *effects, next_arrival(s.rate if every else rates[0])]

    def change(s, now, piece):
        again = vd.schedule(change, (piece + 1) % len(rates), after=every)
        return evolve(s, rate=rates[piece]), [again, vd.cancel(arrive), next_arrival(rates[piece])]

    def all_are_found(s, pending):
        return s.inside == sum(pending(d.done) + len(d.of(s).waiting) for d in desks)

    contracts = {
        "invariants": {"every entity is accounted for": all_are_found},
        "settled": {},
        "averages": {"inside": lambda s: s.inside},
    }
    for desk in desks:
        for kind, named in desk.contracts().items():
            contracts[kind] |= {f"{desk.name}.{name}": each for name, each in named.items()}
    state = make_class("System", ["inside", "rate", *(desk.name for desk in desks)], frozen=True)
    changing = [vd.schedule(change, 1, after=every)] if every else []
    return vd.Model(
        initial=state(0, rates[0], *[Station()] * len(desks)),
        events=[*[change] * len(changing), tuple(desk.done for desk in desks), arrive],
        start=[*changing, next_arrival(rates[0])],
        **contracts,
    )


def line(rate, names, units):
    desks = [Desk(name, units, vd.Exponential(mean=1)) for name in names]
    for desk, onward in zip(desks, [*(d.join for d in desks[1:]), leaving("job")], strict=True):
        desk.onward = onward
    return system(desks, "job", (rate,))


def treatment_centre(rates):
    triage, stabilisation, trauma, registration, examination, treatment = desks = [
        Desk("triage", 1, vd.Exponential(mean=3)),
        Desk("stabilisation", 2, vd.Exponential(mean=90)),
        Desk("trauma_treatment", 1, vd.Lognormal(mean=30, variance=4)),
        Desk("registration", 1, vd.Lognormal(mean=5, variance=2)),
        Desk("examination", 3, vd.Normal(mean=16, variance=3).clipped(low=0.5)),
        Desk("treatment", 1, vd.Lognormal(mean=13.3, variance=2)),
    ]
    hurt, treated, home = vd.Bernoulli(p=0.12), vd.Bernoulli(p=0.6), leaving("non_trauma")
    triage.onward = branch(hurt, "stabilisation.when.test", stabilisation.join, registration.join)
    stabilisation.onward, trauma.onward = trauma.join, leaving("trauma")
    registration.onward, treatment.onward = examination.join, home
    examination.onward = branch(treated, "treatment.when.test", treatment.join, home)
    return system(desks, "patient", tuple(rates), every=60)
