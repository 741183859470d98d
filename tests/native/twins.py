"""Running one model on both engines, and holding the results equal to the last bit."""

import verides as vd
from verides import native
from verides.kernel.advance import Limits


def natively(model, snapshot=None, *, until=None, events=None, condition=None, progress=None):
    snapshot = snapshot or vd.start(model)
    limits = Limits.of(model, snapshot, until, events, condition)
    return native.load(model, condition).advance(snapshot, limits, progress)


def spelt_out(snapshot):
    """Text tells apart what `==` does not: 1, 1.0 and True, or 0.0 and -0.0."""
    since, tallies, totals, levels, _ = snapshot.statistics
    return {
        "clock": (snapshot.ticks, since, snapshot.stopped),
        "counters": (snapshot.events, snapshot.scheduled, snapshot.blurred, snapshot.allowance),
        "positions": sorted(snapshot.positions.items()),
        "state": repr(snapshot.state),
        "calendar": repr(snapshot.calendar),
        "paused": repr(snapshot.paused),
        "tallies": repr(sorted(tallies.items())),
        "totals": repr(sorted(totals.items())),
        "levels": repr(levels),
    }


def outcome(advance, model, snapshot, **limits):
    try:
        run = advance(model, snapshot, **limits)
    except vd.Violation as violation:
        return {"violation": str(violation), **spelt_out(violation.last_good)}
    except vd.LimitError as error:
        return {"limit": str(error)}
    return {"stop": run.stop, **spelt_out(run.snapshot)}


def agree(model, snapshot=None, **limits):
    """What both engines come to."""
    snapshot = snapshot or vd.start(model)
    expected = outcome(vd.advance, model, snapshot, **limits)
    found = outcome(natively, model, snapshot, **limits)
    for key in (*expected, *found):
        assert found.get(key) == expected.get(key), (
            f"{key}: {found.get(key)} != {expected.get(key)}"
        )
    return found
