"""The ward of beds.py in SimPy, which prints its log. With --repaired, the bed does not leak."""

import csv
import sys

import simpy


def simulate(arrivals, repaired):
    env, log = simpy.Environment(), [("time", "patient", "event")]
    beds = simpy.Store(env)
    beds.put("bed 1")

    def patient(name, arrival):
        yield env.timeout(arrival)
        log.append((env.now, name, "arrives"))
        request = beds.get()
        if request in (yield request | env.timeout(3)):
            log.append((env.now, name, "starts"))
            yield env.timeout(10)
            beds.put(request.value)
            log.append((env.now, name, "ends"))
        else:
            if repaired:
                request.cancel()  # Or else the next free bed goes to someone who has left.
            log.append((env.now, name, "gives up"))
        log.append((env.now, name, "leaves"))

    for name, arrival in arrivals.items():
        env.process(patient(name, arrival))
    env.run()
    return log


if __name__ == "__main__":
    rows = simulate({"A": 0, "B": 1, "C": 12}, repaired="--repaired" in sys.argv)
    csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
