"""M/M/c in SimPy, with a process for each customer: `python in_simpy.py station WIDTH SIZE`."""

import json
import random
import sys
import time

import simpy


def simulate(servers, size):
    env, draw = simpy.Environment(), random.Random(1).expovariate
    station = simpy.Resource(env, servers)
    done, stayed = 0, 0.0

    def customer():
        nonlocal done, stayed
        since = env.now
        with station.request() as turn:
            yield turn
            yield env.timeout(draw(1.0))
        done += 1
        stayed += env.now - since

    def arrivals():
        for _ in range(size):
            yield env.timeout(draw(0.9 * servers))
            env.process(customer())

    env.process(arrivals())
    env.run()
    return {"done": done, "stay": stayed / done}


began = time.process_time()
found = simulate(int(sys.argv[2]), int(sys.argv[3]))
print(json.dumps({"seconds": time.process_time() - began, **found}))
