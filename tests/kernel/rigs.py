"""Small models and readers that the kernel's tests share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import verides as vd
from verides.kernel import streams

_read = streams.reader()


def variate(seed, replication, stream, variates, k):
    """Draw k of a stream."""
    first, values = _read(seed, replication, stream, variates, k)
    return values[k - first]


def note(log, now, label):
    """An event for a model whose state is a log of (time, label)."""
    return (*log, (now, label)), []


def scripted(*start, events=(), at=None, **options):
    """A model that logs `note` events. `at` gives effects to apply at later times."""
    script = dict(at or {})

    def perform(log, now, time):
        return log, script[time]

    cues = [vd.schedule(perform, time, after=time) for time in script]
    return vd.Model(initial=(), events=[perform, note, *events], start=[*start, *cues], **options)


def run(model, seed=0, **limits):
    return vd.advance(model, vd.start(model, seed), **limits)


def final_state(model, seed=0, **limits):
    return run(model, seed, **limits).snapshot.state


def measured(model, seed=0, **limits):
    return vd.measures(model, run(model, seed, **limits).snapshot)


def violation_of(model, seed=0, **limits):
    with pytest.raises(vd.Violation) as caught:
        run(model, seed, **limits)
    return caught.value


def python(*arguments, **environment):
    """What a fresh interpreter prints."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[2],
        env={**os.environ, **environment},
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def queue(gap, service, **options):
    """One server. The state is the arrival times of those present, the one in service first."""

    def arrive(present, now):
        effects = [vd.schedule(arrive, after=gap), vd.count("arrived")]
        return present.push(now), effects if present else [*effects, *serve(now, now)]

    def finish(present, now, waited):
        _, rest = present.pop()
        effects = [vd.observe("wait of finishers", waited)]
        return rest, [*effects, *serve(now, rest.peek())] if rest else effects

    def serve(now, since):
        waited = now - since
        return [vd.observe("wait", waited), vd.schedule(finish, waited, after=service)]

    return vd.Model(
        initial=vd.Queue(),
        events=[finish, arrive],
        start=[vd.schedule(arrive, after=gap)],
        averages={"busy": bool, "present": len},
        **options,
    )


def tick(s, now, *, size=vd.draw(vd.Uniform(low=0, high=1))):
    gap = vd.Exponential(mean=1) if s % 3 else vd.Uniform(low=0, high=2)
    return s + 1, [vd.observe("size", size), vd.count("ticks"), vd.schedule(tick, after=gap)]


def ticking(**more):
    return vd.Model(
        initial=0, events=[tick], start=[vd.schedule(tick)], averages={"n": float}, **more
    )


def stepped(model, events):
    snapshot = vd.start(model, 3)
    for _ in range(events):
        snapshot = vd.step(model, snapshot)
    return snapshot
