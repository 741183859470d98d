"""The list of twins, and what they share."""

import verides as vd

gap, work = vd.Exponential(mean=2.0), vd.Exponential(mean=1.5)
TWINS = {}


def twin(breaks):
    """`breaks` names a property that the broken twin violates."""

    def listed(build):
        TWINS[build.__name__] = build, breaks
        return build

    return listed
