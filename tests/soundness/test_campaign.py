"""A seeded slice of the campaign. `make soundness` runs all of it."""

import os
from collections import Counter
from functools import partial

import pytest

from tests.campaigns import slow, slow_only
from tests.soundness.campaign import verdict_counts
from tests.soundness.drafts import LARGER, drafts, tags_of
from tests.soundness.methods import METHODS
from tests.soundness.shards import records, run_shards
from tests.soundness.traps import TRAPS
from tests.soundness.trials import try_draft

USUAL = {name: method for name, method in METHODS.items() if method.share > 0.1}


def tried(chosen, methods):
    found = [try_draft(each, methods) for each in chosen if LARGER not in tags_of(each.source)]
    found = list(filter(None, found))
    for record in found:
        assert not record["failures"], f"{record['source']}\n{record['failures']}"
    return verdict_counts(found)


@pytest.mark.parametrize("trap", TRAPS)
@pytest.mark.parametrize("count", [2, slow(4)])
def test_no_method_falls_into_a_trap(trap, count):
    total = sum(tried(drafts(0, count, trap), USUAL).values(), Counter())
    assert total["proof"] and total["run"]


@pytest.mark.parametrize("name", slow_only(METHODS, {"induction, all attempts"}))
def test_a_method_reaches_verdicts_and_none_is_wrong(name):
    counts = tried(drafts(1, 8 if name in USUAL else 3), {name: METHODS[name]})[name]
    assert counts["proof"] + counts["run"]


def three_cases(shard):
    yield "dies", "the first source", partial(os._exit, 9)
    failure = {"method": "some", "kind": "contradiction", "text": "wrong"}
    yield "fails", "", lambda: {"failures": [failure], "source": "the second source"}
    yield "passes", "", lambda: {"process": os.getpid()}


def test_a_shard_goes_on_past_failures_and_is_not_run_twice(tmp_path):
    run_shards(tmp_path, three_cases, [0], jobs=1)
    logged = records(tmp_path)
    assert list(logged) == ["dies", "fails", "passes"]
    assert (tmp_path / "failure-dies.py").read_text() == "the first source"
    assert (tmp_path / "failure-fails.py").read_text() == "the second source"
    (tmp_path / "shard-0.done").unlink()
    run_shards(tmp_path, three_cases, [0], jobs=1)
    assert records(tmp_path) == logged
