"""Flows with given times, whose entities are called A, B, C and so on."""

import re
from string import ascii_uppercase

import verides as vd
from verides.flow import Flow, Source, record


def jobs(*times, name="job", ids=ascii_uppercase, **attributes):
    """Each attribute is a list, with a value for each arrival."""
    listed = {"id": list(ids)[: len(times)], **attributes}
    given = {key: vd.Sequence(values=values) for key, values in listed.items()}
    return Source(name, times=times, attributes=given)


def at(point):
    """A step that notes when each entity passes."""
    return record(point, lambda e, w: w.now, key=lambda e, w: e.id)


def own(attribute):
    return lambda e, w: getattr(e, attribute)


class Seen(dict):
    """A run's measures. Calling it gives the time at which each entity last passed a point."""

    def __call__(self, point):
        keyed = (
            (re.fullmatch(rf"{re.escape(point)}\[(.*)\]", name), m) for name, m in self.items()
        )
        return {found[1]: measure.max for found, measure in keyed if found}

    def means(self, *names):
        return tuple(self[name].mean for name in names)


def run(*things, until=100, warmup=None, seed=0, **options):
    """One run on the reference kernel, with every automatic invariant in force."""
    model = Flow(*things, **options)
    snapshot = vd.start(model, seed)
    if warmup:
        snapshot = vd.warmed_up(vd.advance(model, snapshot, until=warmup).snapshot)
    return Seen(vd.measures(model, vd.advance(model, snapshot, until=until).snapshot))


def ends(source, *steps, beside=(), **options):
    """When each entity comes to the end of the steps."""
    return run(source.then(*steps, at("end")), *beside, **options)("end")
