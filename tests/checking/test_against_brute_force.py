"""On small finite models the truth is known. The searches must find all of it, and no more."""

import pytest

from tests.brute_force import truth
from tests.campaigns import slow_except
from tests.generated import generate
from verides.checking import Kind, check, replay
from verides.checking.deciders import Faithful
from verides.checking.runs import Play


def disagreements(model, known, outcome):
    false = known.violated | known.unrecoverable
    for result in outcome.properties:
        name, trace = result.name, result.counterexample
        if trace:
            replay(model, trace.to_json())
            # Of the claims that one step breaks, the kernel names only the first.
            first = Play(model, Faithful(trace.script.decisions)).run(trace.events).violation
            if (first.contract if first else name) not in false:
                yield f"{name} is falsely violated"
        elif name in known.violated:
            yield f"{name} is missed"
        if result.kind is Kind.SOMETIMES and (name in known.witnessed) != bool(result.witness):
            yield f"the witness of {name} is wrong"
        if result.verdict == "proved" and name in false:
            yield f"{name} is falsely proved"
    yield from known.violated - {result.name for result in outcome.properties}


@pytest.mark.parametrize("seed", slow_except(range(8), range(1, 6)))
def test_the_search_agrees_with_brute_force(search_only, seed):
    candidates = (generate(n, finite=True).model for n in range(100 * seed, 100 * seed + 100))
    model, known = next((m, t) for m in candidates if (t := truth(m, limit=300)))
    assert not list(disagreements(model, known, check(model, budget=120)))
