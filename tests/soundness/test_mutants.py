"""A seeded slice of the mutants. `make model-mutants` tries all of them."""

import random

import pytest

from tests.soundness.mutants import correct_specs, mutants_of, try_mutant
from tests.soundness.mutation import mutants
from tests.soundness.subjects import imported

SOURCE = """\
import verides as vd
def more(n):
    return n + 1
def tick(n, now):
    if n < limit:
        return more(n), [again]
    return n, []
limit, again = 5, vd.schedule(tick, after=2)
model = vd.Model(initial=0, events=[tick], invariants={"small": lambda n: n <= 5})
"""


def test_events_and_their_helpers_are_mutated_and_claims_are_not():
    with imported(SOURCE) as module:
        found = list(mutants(SOURCE, module.model))
    assert all("lambda n: n <= 5" in text for *_, text in found)
    assert sorted((line, operator) for operator, line, _ in found) == [
        *[(3, "off by one")] * 2,
        (3, "swap a sign"),
        *[(5, "flip a comparison")] * 2,
        (5, "negate a test"),
        (6, "drop an effect"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", random.Random(0).sample(sorted(correct_specs()), 4))
def test_what_a_run_breaks_is_never_proved(name):
    sources, broken = mutants_of(name), 0
    random.Random(0).shuffle(sources)
    for source in sources:
        record = try_mutant(source)
        assert not record.get("failures"), f"{source}\n{record['failures']}"
        if (broken := broken + (record["fate"] == "broken")) == 2:
            return
    assert broken, "no run breaks any mutant, so the spec claims too little"
