"""What a notation may ask of the kernel: its own names and words, and copies of a model."""

import gc
import linecache
import weakref
from collections import namedtuple
from types import SimpleNamespace

import attrs
import pytest

import verides as vd
from tests.kernel.rigs import measured, note, run, scripted, violation_of
from verides.kernel.contracts import field_contracts
from verides.kernel.errors import message_of
from verides.kernel.families import Names
from verides.kernel.firing import Firing
from verides.kernel.keeping import vet_counts
from verides.kernel.limits import Runaway
from verides.kernel.model import amended, replanned
from verides.kernel.records import per_class, record_class
from verides.kernel.sets import as_kept


@pytest.mark.parametrize(
    ("members", "titles", "title"),
    [(None, ["go"], "go"), (["cut"], ["cut"], "cut"), (["cut", "mill"], ["cut", "mill"], "go")],
)
def test_a_rule_has_a_title_for_each_event_that_it_stands_for(members, titles, title):
    def go(s, now, member, /, size, *rest, x=vd.draw(vd.Exponential(mean=1))):
        return s, []

    if members:
        go.__members__ = Names(members)
    (rule,) = vd.Model(initial=0, events=[go]).plan.rules
    assert (rule.titles, rule.title, rule.parameters) == (titles, title, ["member", "size"])


def test_a_claim_may_say_in_its_own_words_why_it_is_false():
    def low(n):
        return n < 3

    low.__falsity__ = lambda n: f"{n} tokens"
    assert violation_of(vd.Model(initial=5, invariants={"low": low})).detail == "5 tokens"


def test_an_error_that_a_data_file_caused_is_refused_and_is_no_violation():
    def failing(refusal):
        origin = SimpleNamespace(fault_in_data=lambda error: refusal)
        return vd.Model(initial=0, invariants={"c": lambda n: 1 / n}, origin=origin)

    with pytest.raises(vd.ModelError, match="row 3"):
        run(failing(vd.ModelError("row 3")))
    assert "ZeroDivisionError" in violation_of(failing(None)).detail


def test_an_amendment_leaves_a_model_as_true_to_its_notation_as_it_was():
    made = scripted(origin="a net")
    changed = attrs.evolve(made, name="other")
    copies = [amended(model, burst_limit=7) for model in (made, changed)]
    assert [(c.is_as_made, c.plan.burst_limit) for c in copies] == [(True, 7), (False, 7)]


def test_a_change_of_plan_leaves_the_model_alone():
    model = scripted(vd.schedule(note, "a"))
    assert run(replanned(model, start=())).snapshot.events == 0
    assert run(model).snapshot.events == 1


def test_an_error_is_named_by_its_class_unless_it_was_written_for_the_user():
    assert [*map(message_of, [vd.ModelError("no"), TypeError("no")])] == ["no", "TypeError: no"]


def test_a_step_that_runs_away_is_named_after_what_was_running():
    model = scripted(vd.schedule(note, "a"))
    firing = Firing(model.plan, vd.start(model), None)
    firing.step(0)
    assert firing._subject() == "`note`"


def test_a_derived_measure_that_runs_away_is_not_said_to_have_failed():
    def endless(measures):
        raise Runaway("it has not returned")

    with pytest.raises(Runaway, match=r"^it has not returned"):
        measured(scripted(derived={"d": endless}))


@attrs.frozen
class Bin:
    counts: tuple[vd.Count]


def test_counts_from_outside_must_be_whole_within_a_dict_too():
    vet_counts(as_kept({"a": Bin((1,))}))
    with pytest.raises(vd.ModelError, match="counts in whole numbers"):
        vet_counts(as_kept({"a": Bin((1.5,))}))
    assert field_contracts(namedtuple("Bare", "x")) == ()


@pytest.mark.parametrize("name", ["self", "\N{LATIN SMALL LIGATURE FI}le"])
def test_a_field_is_refused_a_name_that_python_would_take_for_another(name):
    with pytest.raises(vd.ModelError, match="cannot name a field in Python"):
        record_class("Marking", [name])


def test_nothing_is_kept_of_a_class_that_has_gone():
    sources = set(linecache.cache)
    describe = per_class(lambda cls: {cls.__name__})
    record_class("Fleeting", ["once"])
    assert set(linecache.cache) <= sources
    description = weakref.ref(describe(type("Fleeting", (), {})))
    gc.collect(1)  # The young objects only: all that pytest holds would take seconds.
    assert description() is None


def test_a_model_is_itself_alone_and_shows_its_events():
    one, twin = (vd.Model(initial=0, events=[note], name="m") for _ in range(2))
    assert len({one, twin}) == 2 and repr(one) == "<Model 'm': note>"
