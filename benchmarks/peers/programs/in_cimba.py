"""A simulation in Cimba: `python in_cimba.py FAMILY WIDTH SIZE [cold]`.

Unless it is cold, a short run compiles the model before the one that is timed.
"""

import json
import sys
import time

import cimba as cb

NAME, WIDTH, SIZE = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
STATIONS, SERVERS = (WIDTH, WIDTH) if NAME == "tandem" else (1, WIDTH)
MEAN_GAP = 1 / 0.8 if NAME == "tandem" else 1 / (0.9 * WIDTH)


class Workload(cb.Model):
    size: cb.Param[int]
    finished: int = 0
    waited: float = 0.0
    done: cb.Output[float]
    answer: cb.Output[float]


class Station(Workload):
    queue: cb.Store[float]

    @cb.process
    def arrivals(self):
        for _ in range(self.size):
            cb.hold(cb.random.exponential(MEAN_GAP))
            self.queue.put(cb.now())

    @cb.process(copies=SERVERS)
    def serving(self):
        while True:
            since = self.queue.get()
            cb.hold(cb.random.exponential(1.0))
            self.finished += 1
            self.waited += cb.now() - since

    @cb.on_end
    def conclude(self):
        self.done = self.finished
        self.answer = self.waited / self.finished


class Stop(cb.Model):
    queue: cb.Store[float]


class Tandem(Workload):
    stops: list[Stop]
    opened: int = 0

    @cb.process
    def arrivals(self):
        entrance = self.stops[0].queue
        for _ in range(self.size):
            cb.hold(cb.random.exponential(MEAN_GAP))
            entrance.put(cb.now())

    @cb.process(copies=STATIONS)
    def serving(self):
        place = self.opened
        self.opened += 1
        own, following = self.stops[place].queue, self.stops[(place + 1) % STATIONS].queue
        while True:
            since = own.get()
            cb.hold(cb.random.exponential(1.0))
            if place + 1 < STATIONS:
                following.put(since)
            else:
                self.finished += 1
                self.waited += cb.now() - since

    @cb.on_end
    def conclude(self):
        self.done = self.finished
        self.answer = self.waited / self.finished


class Hold(Workload):
    @cb.on_start
    def begin(self):
        for _ in range(WIDTH):
            cb.schedule(self.ring, cb.random.exponential(1.0))

    @cb.event
    def ring(self):
        self.finished += 1
        if self.finished < self.size:
            cb.schedule(self.ring, cb.random.exponential(1.0))
        else:
            self.done = self.finished
            self.answer = cb.now() * WIDTH / self.size
            cb.end_trial()


def simulate(size):
    model = {"station": Station, "tandem": Tandem, "hold": Hold}[NAME]()
    model.size = size
    if NAME == "tandem":
        model.stops = [Stop() for _ in range(STATIONS)]
    # Cimba logs every change of a queue's length after its warm-up, so let that never end.
    window = {} if NAME == "hold" else {"window": cb.Window(warmup=1e15, duration=1.0)}
    results = cb.Experiment(model, seed=1, **window).run(workers=1, on_failure="raise")
    found = results[model]
    return {"done": int(found.done.values[0, 0]), "stay": float(found.answer.values[0, 0])}


if "cold" not in sys.argv:
    simulate(10)
began = time.process_time()
found = simulate(SIZE)
print(json.dumps({"seconds": time.process_time() - began, **found}))
