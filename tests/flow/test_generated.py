"""Generated flows that combine features, since combinations are where simulators break."""

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import verides as vd
from tests.flow.grammar import BEYOND_THE_ORACLE, FEATURES, UNTIL, flows
from tests.flow.oracle import Oracle
from tests.flow.rig import jobs, own
from tests.generated import load
from tests.native.twins import agree
from verides.flow import Failure, Flow, Pool, Timetable

EVERYTHING = (*FEATURES, *BEYOND_THE_ORACLE)


def examples(share):
    return settings(max_examples=round(share * settings.default.max_examples))


def outcome(model):
    """The last snapshot, and whether a deadlock followed it. Any other violation is raised."""
    try:
        return vd.advance(model, vd.start(model), until=UNTIL).snapshot, False
    except vd.Violation as violation:
        if not violation.contract.startswith("no deadlock"):
            raise
        return violation.last_good, True


def check_against_the_oracle(source):
    model = load(source).model
    snapshot, is_deadlocked = outcome(model)
    oracle = Oracle(model.origin, UNTIL)
    expected = {name: (len(v), sum(v), min(v), max(v)) for name, v in oracle.run().items()}
    if is_deadlocked:
        assert oracle.queue or oracle.blocked, "a false alarm"
        return
    if not (oracle.calendar or "batch(" in source or "Timetable" in source):
        assert not (oracle.queue or oracle.blocked), "an unnamed deadlock"
    found = {
        name: (m.count, m.total, m.min, m.max)
        for name, m in vd.measures(model, snapshot).items()
        if ".time[" in name or (".wait[" in name and name.partition(".")[0] in oracle.pools)
    }
    assert found == expected


def check_the_books(source):
    model = load(source).model
    found = vd.measures(model, outcome(model)[0])
    for name, measure in found.items():
        if name.endswith(".utilization"):
            pool = name.removesuffix(".utilization")
            most = next(each.most for each in model.origin.shared if each.name == pool)
            on_duty = found[f"{pool}.on_duty"].mean if f"{pool}.on_duty" in found else most
            assert found[f"{pool}.busy"].mean <= on_duty + 1e-12
            assert not on_duty or 0 <= measure.mean <= 1
    if not any(f"{word}(" in source for word in ("split", "spawn", "combine")):
        came, *went = (found[n].mean for n in ("arrivals", "throughput", "losses", "unfinished"))
        assert came == sum(went)
    if found["unfinished"].mean == 0 and not any(f"{w}(" in source for w in ("combine", "split")):
        stays = sum(m.total for name, m in found.items() if name.endswith(".time"))
        assert found["inside"].total == pytest.approx(stays)  # Little's law


@examples(3)
@given(flows())
def test_waits_and_exits_are_those_of_the_oracle(source):
    check_against_the_oracle(source)


@examples(2)
@given(flows(EVERYTHING))
def test_the_invariants_hold_and_the_measures_agree_with_each_other(source):
    check_the_books(source)


@settings(examples(0.1), phases=[Phase.generate])
@given(flows(EVERYTHING))
def test_native_equals_reference(source):
    model = load(source).model
    assume(len(model.plan.rules) <= 20)  # Larger ones take too long to compile.
    agree(model, until=UNTIL)


@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.integers(0, 6), st.integers(0, 2), st.integers(1, 2)),
        min_size=1,
        max_size=8,
    ),
    st.lists(st.integers(0, 3), max_size=3),
    st.integers(2, 9),
    st.sampled_from(["on duty", "busy"]),
)
def test_the_pieces_of_interrupted_work_add_up(listed, levels, gap, clock):
    times, work, rank, size = zip(*sorted(listed), strict=True)
    fails = Failure(gap=gap, repair=vd.DiscreteUniform(low=0, high=2), clock=clock)
    pool = Pool("pool", Timetable([3, *levels], every=3), off_shift="evict", fails=fails)
    step = pool.use(own("work"), units=own("size"), priority=own("rank"), preempted="resume")
    model = Flow(jobs(*times, work=work, rank=rank, size=size).then(step))
    done = vd.advance(model, vd.start(model), until=300).snapshot
    found = vd.measures(model, done)
    assert found["throughput"].mean == len(times)
    assert found["pool.busy"].total == sum(w * n for w, n in zip(work, size, strict=True))
    parts = (found[name].total for name in ("pool.wait", "pool.interrupted") if name in found)
    assert found["time_in_system"].total == sum(work) + sum(parts)
