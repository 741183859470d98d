"""CYCLONE's rules, against the reference traces, a plain loop and results by hand."""

import json
from random import Random

import pytest

import verides as vd
from tests.cyclone.by_hand import built, generated, simulated
from tests.native.twins import agree
from tests.references import reference_trace
from verides.cyclone import Combi, Con, Counter, Cyclone, Normal, Queue
from verides.cyclone.lowering import NO_DEADLOCK


def table(model, name, *columns, until=20):
    return [tuple(row[c] for c in columns) for row in vd.trace(model, until=until).tables[name]]


def means(model, **length):
    found = vd.run(model, engine="reference", **length).measures
    return {name: each.mean for name, each in found.items()}


@pytest.mark.parametrize("name", ["cyclone_masonry", "cyclone_earthmoving"])
def test_a_reference_trace_matches_row_by_row(name):
    wanted = reference_trace(name)
    network, figures = wanted["inputs"]["network"], wanted["statistics"]
    model = built(network, cycles=wanted["inputs"]["stop_cycles"])
    tables = vd.trace(model, until=1000).tables
    for ours, theirs in (("events", "event_list"), ("chronological", "chronological_list")):
        assert [{k: v for k, v in row.items() if k != "name"} for row in tables[ours]] == wanted[
            theirs
        ]
    assert [{"tnow": now, "queues": units} for now, *units in tables["queues"].lines] == wanted[
        "after_each_generation_phase"
    ]
    assert [row["tnow"] for row in tables["production"]] == figures["counter_times"]

    found, names = means(model), {str(row["id"]): row["name"] for row in network}
    (counter,) = (row["name"] for row in network if row["type"] == "COUNTER")
    assert found["elapsed"] == figures["end_time"]
    assert found[f"{counter}.cycles"] == figures["cycles"]
    assert found[f"{counter}.production"] == figures["production"]
    assert found[f"{counter}.productivity"] * 60 == pytest.approx(figures["production_per_hour"])
    for number, units in figures["mean_units_in_queue"].items():
        assert found[f"{names[number]}.units"] == pytest.approx(units, abs=1e-12)


@pytest.mark.parametrize("seed", range(25))
def test_a_generated_network_follows_the_two_phases(seed):
    network = generated(Random(seed))
    entries, ended = simulated(network, until=15)
    tables = vd.trace(built(network), until=15).tables
    assert [(row["activity"], row["tnow"], row["end"]) for row in tables["events"]] == entries
    assert [row["entry"] for row in tables["chronological"]] == ended


def test_both_engines_agree_with_every_kind_of_element():
    model = Cyclone(
        Queue("orders", 4, gen=2),
        Queue("loader", 1),
        Combi("load", vd.DiscreteUniform(low=0, high=2), needs=[1, 2], to=["loader", "full"]),
        Con("full", 2, to={"near": 0.3, "far": 0.7}),
        Normal("near", vd.Exponential(mean=2), to="loads"),
        Normal("far", lambda m: 3 + m.active("near"), to={"loads": 0.9, "near": 0.1}),
        Counter("loads", to="orders"),
        cycles=60,
    )
    assert agree(model)["stop"] is vd.Stop.MODEL


def rivals(release):
    """`urgent` and `routine` want the crane. `deliver` brings the urgent job."""
    return Cyclone(
        Queue("urgent jobs"),
        Queue("routine jobs", 1, supply=True),
        Queue("vans", 1),
        Queue("crane", int(release is None)),
        Queue("fitters", 1),
        Combi("fit", release or 50, needs="fitters", to="crane"),
        Combi("deliver", release or 0, needs="vans", to="urgent jobs"),
        Combi("urgent", 5, needs=["urgent jobs", "crane"], to="crane"),
        Combi("routine", 5, needs=["routine jobs", "crane"], to="crane"),
    )


def test_there_is_no_scan_between_simultaneous_endings():
    assert table(rivals(2), "events", "name", "tnow")[2:] == [("urgent", 2), ("routine", 7)]


def test_an_activity_of_no_duration_ends_only_after_the_scan():
    assert table(rivals(None), "events", "name", "tnow")[2:] == [("routine", 0), ("urgent", 5)]


def hauling(gen, con, trucks=2, **keywords):
    return Cyclone(
        Queue("orders", trucks * con, gen=gen),
        Queue("loader", 1),
        Combi("load", 1, needs=["orders", "loader"], to=["loader", "full"]),
        Con("full", con, to="haul"),
        Normal("haul", 4, to="loads"),
        Counter("loads", 10, to="orders"),
        **keywords,
    )


def test_gen_leaves_the_first_units_alone_and_con_keeps_its_remainder():
    state = vd.trace(hauling(3, 3), until=5).rows[-1].state
    assert (state["orders"], state["full"], state.active("haul")) == (0, 2, 1)


def test_an_empty_event_list_is_named_as_a_deadlock():
    with pytest.raises(vd.Violation, match="no deadlock: the event list"):
        vd.run(hauling(2, 3), until=1000, engine="reference")
    assert means(hauling(2, 3, may_deadlock=True), until=1000)["loads.cycles"] == 4


def test_check_finds_a_gen_and_a_con_that_starve_the_model():
    result = vd.check(hauling(2, 3), budget=120)
    assert result[NO_DEADLOCK].verdict == "violated"
    assert any("load cannot go on" in note and "GEN 2 at orders" in note for note in result.notes)


def test_units_that_pile_up_are_remarked_on_and_a_match_is_not():
    (note,) = hauling(4, 3).origin.diagnosis()
    assert "pile up in orders" in note
    assert hauling(3, 3).origin.diagnosis() == []


def test_what_follows_one_of_several_normals_is_within_reach():
    model = Cyclone(
        Queue("trucks", 1),
        Combi("load", 1, needs="trucks", to="haul"),
        Normal("haul", 1, to="back"),
        Normal("back", 1, to="trucks"),
        always={"never comes back": lambda m: m.active("back") == 0},
    )
    result = vd.check(model, budget=30)
    assert result["never comes back"].verdict == "violated"
    assert result[NO_DEADLOCK].verdict == "proved"
    assert not [note for note in result.notes if "never fire" in note]


def test_a_supply_that_is_used_up_ends_the_run():
    model = Cyclone(
        Queue("soil", 5, supply=True),
        Queue("diggers", 2),
        Combi("dig", 3, needs=["soil", "diggers"], to=["diggers", "dug"]),
        Counter("dug", 2),
    )
    found = means(model, until=100)
    assert (found["elapsed"], found["dug.productivity"]) == (9, 10 / 9)


def test_a_forgotten_arc_back_is_not_taken_for_a_supply():
    model = Cyclone(Queue("crew", 1), Combi("work", 1, needs="crew"))
    assert vd.trace(model).violation.contract == NO_DEADLOCK
    assert "no arc brings units back to crew" in model.origin.diagnosis()[0]


def test_the_two_meanings_of_idle_differ():
    """Of four masons, one is always at work."""
    model = Cyclone(
        Queue("masons", 4), Queue("mixer", 1), Combi("mix", 2, needs=[1, 2], to=[1, 2]), until=10
    )
    found = means(model)
    assert (found["masons.occupied"], found["masons.idle"], found["masons.units"]) == (1, 0.75, 3)


def test_a_run_stops_at_the_first_of_its_limits_and_has_no_default_one():
    assert means(hauling(3, 3, cycles=2, until=100))["elapsed"] == 10
    assert means(hauling(3, 3, cycles=100, until=9))["loads.cycles"] == 1
    assert vd.run(hauling(3, 3, cycles=5000)).measures["loads.cycles"].mean == 5000


def test_a_unit_takes_one_probabilistic_arc_and_every_other():
    model = Cyclone(
        Queue("crew", 1),
        Combi("try", 1, needs="crew", to=["crew", {"good": 0.8, "bad": 0.2}]),
        Counter("good"),
        Counter("bad"),
    )
    found = vd.run(model, until=100_000, engine="native").measures
    assert found["good.cycles"].mean + found["bad.cycles"].mean == 100_000
    assert found["bad.productivity"].mean == pytest.approx(0.2, abs=0.005)


def test_the_tables_come_as_text_csv_and_json():
    trace = vd.trace(hauling(3, 3, cycles=1))
    assert "Event list" in str(trace) and "Chronological list" in str(trace)
    assert trace.to_csv().splitlines()[:2] == [
        "entry,activity,name,tnow,duration,end,transferred",
        "1,3,load,0.0,1.0,1.0,1",
    ]
    assert trace.only("chronological").to_csv().splitlines()[-1] == "7.0,5,haul,4"
    data = json.loads(json.dumps(trace.to_json()))
    assert data["tables"]["production"][0]["production"] == 10
    assert "start load" in str(trace.only("steps"))
    with pytest.raises(vd.ModelError, match="Did you mean `events`"):
        trace.only("event")
