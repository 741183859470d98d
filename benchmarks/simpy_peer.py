"""The treatment centre in SimPy, as a careful user would write it.

It draws from the standard library, which is quicker for single values than NumPy. It keeps waits
and times in system as running sums, and has no time averages, contracts or separate streams.
"""

import math
import random
from collections import Counter

import simpy

UNITS = {"stabilisation": 2, "examination": 3}
POOLS = ("triage", "stabilisation", "trauma_treatment", "registration", "examination", "treatment")


def lognormal(mean, variance):
    spread = math.log(1 + variance / mean**2)
    return math.log(mean) - spread / 2, math.sqrt(spread)


TRAUMA, REGISTRATION, TREATMENT = lognormal(30, 4), lognormal(5, 2), lognormal(13.3, 2)


def replicate(seed, rates, until):
    """The mean of each wait and time in system, and the throughput."""
    env, chance = simpy.Environment(), random.Random(seed)
    pools = {name: simpy.Resource(env, UNITS.get(name, 1)) for name in POOLS}
    sums, counts = Counter(), Counter()

    def use(name, time):
        since = env.now
        with pools[name].request() as turn:
            yield turn
            sums[name] += env.now - since
            counts[name] += 1
            yield env.timeout(time)

    def patient():
        born, kind = env.now, "trauma" if chance.random() < 0.12 else "non_trauma"
        yield from use("triage", chance.expovariate(1 / 3))
        if kind == "trauma":
            yield from use("stabilisation", chance.expovariate(1 / 90))
            yield from use("trauma_treatment", chance.lognormvariate(*TRAUMA))
        else:
            yield from use("registration", chance.lognormvariate(*REGISTRATION))
            yield from use("examination", max(0.5, chance.gauss(16, math.sqrt(3))))
            if chance.random() < 0.6:
                yield from use("treatment", chance.lognormvariate(*TREATMENT))
        sums[kind] += env.now - born
        counts[kind] += 1

    def arrivals():
        for hour in range(math.ceil(until / 60)):
            rate, end = rates[hour % len(rates)], 60 * (hour + 1)
            while env.now + (gap := chance.expovariate(rate)) < end:
                yield env.timeout(gap)
                env.process(patient())
            yield env.timeout(end - env.now)

    env.process(arrivals())
    env.run(until)
    means = {name: sums[name] / counts[name] for name in counts}
    return means | {"throughput": counts["trauma"] + counts["non_trauma"]}
