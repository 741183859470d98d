"""What a proof says, what it rests on, and when the prover stops."""

import pytest
from attrs import evolve

import verides as vd
from tests.checking.proof import twins
from tests.checking.proof.rig import findings, proved, recheck, safety
from verides.checking import check
from verides.compiler import Unsupported
from verides.kernel import contracts


def test_a_proof_states_its_invariant_in_the_models_names():
    invariant = findings(twins.milling()).proofs["precondition of finish"].invariant
    assert "busy == pending(finish)" in invariant
    assert "arrived == len(waiting) + busy + done" in invariant
    assert any(
        line.startswith("each pending finish:") and "since <= now" in line for line in invariant
    )


def test_a_thousand_machines_take_no_more_facts_than_one():
    one, thousand = (
        findings(twins.milling(machines=n)).proofs["no job is lost"] for n in (1, 1000)
    )
    assert "busy <= 1000" in thousand.invariant
    assert len(thousand.invariant) <= len(one.invariant) + 2


def test_a_failed_proof_shows_where_induction_broke():
    obstacle = findings(twins.milling(broken=True), names=["within capacity"]).obstacles
    assert "arrive can break it" in obstacle["within capacity"]
    assert "busy = 1" in obstacle["within capacity"]


def test_what_does_not_depend_on_a_fault_is_still_proved():
    assert "no job is lost" in proved(findings(twins.milling(broken=True)))


def test_the_whole_check_proves_the_milling_cell():
    assert check(twins.milling()).verdict == "proved"


def counting(event, **claims):
    return vd.Model(initial=0, events=[event], start=[vd.schedule(event)], **claims)


def count(s, now):
    return s + 1, [vd.schedule(count, after=1)]


def count_or_raise(s, now):
    if s == 5:
        raise ValueError("enough")
    return s + 1, [vd.schedule(count_or_raise, after=1)]


def test_no_proof_rests_on_another_claim_ending_the_run():
    model = counting(count, invariants={"under 5": lambda s: s < 5, "under 9": lambda s: s < 9})
    assert not {"under 5", "under 9"} & proved(findings(model))


def test_no_proof_rests_on_an_error_ending_the_run():
    model = counting(count_or_raise, invariants={"under 9": lambda s: s < 9})
    assert "under 9" not in proved(findings(model))


def test_a_claim_that_no_run_makes_true():
    found = findings(
        counting(count, sometimes={"negative": lambda s: s < 0, "big": lambda s: s > 1e6})
    )
    assert set(found.unreachable) == {"negative"}
    assert not {"negative", "big"} & set(found.proofs)


def test_each_assumption_is_listed_where_it_is_used():
    def drift(s, now, *, by=vd.draw(vd.Normal(mean=0, sd=1))):
        return s + by, [vd.schedule(drift, after=1)]

    def assumed(model, name):
        return " ".join(findings(model).proofs[name].assumptions)

    level = {"level": lambda s: s}
    drifting = evolve(counting(drift), initial=0.0, averages=level)
    assert "No draw" in assumed(drifting, "no run-time error in level")
    assert "2**64 events" in assumed(counting(count, averages=level), "no run-time error in level")
    assert "burst_limit (100,000)" in assumed(counting(count), contracts.TIME_ADVANCES)
    assert "No draw" not in assumed(counting(count), contracts.TIME_ADVANCES)


@pytest.mark.parametrize(
    ("delay", "advances"),
    [
        (vd.Uniform(low=0, high=1e-3), True),
        (vd.Normal(mean=1, sd=1).truncated(low=0), True),
        (vd.Normal(mean=1, sd=1).clipped(low=0), True),
        (vd.DiscreteUniform(low=1, high=3), True),
        (vd.Poisson(mean=3), True),
        (vd.Poisson(mean=1e-4), False),
        (vd.Sequence(values=[1, 0, 0, 2]), True),
        (vd.Sequence(values=[0], then=vd.Exponential(mean=1)), True),
        (vd.Sequence(values=[1], then=0), False),
        (vd.Sequence(values=[0], repeat=True), False),
        (vd.Discrete(chances={0.0: 0.1, 1.0: 0.9}), True),
        (vd.Discrete(chances={0.0: 1.0, 1.0: 0.0}), False),
    ],
    ids=repr,
)
def test_time_advances_only_if_the_delay_is_often_above_zero(delay, advances):
    def again(s, now):
        return s, [vd.schedule(again, after=delay)]

    assert (contracts.TIME_ADVANCES in findings(counting(again)).proofs) is advances


@pytest.mark.parametrize(("scale", "advances"), [(1.0, True), (1e-12, False), (0.0, False)])
def test_a_drawn_gap_lets_time_advance_with_probability_one(scale, advances):
    def again(s, now, *, gap=vd.draw(vd.Exponential(mean=1))):
        return s, [vd.schedule(again, after=gap * scale)]

    proof = findings(counting(again)).proofs.get(contracts.TIME_ADVANCES)
    assert (proof is not None) is advances
    assert not proof or "probability 0" in " ".join(proof.assumptions)


def test_luck_that_is_too_rare_to_end_a_burst_is_not_counted_on():
    def again(s, now, *, gap=vd.draw(vd.Gamma(shape=1e-7, mean=1))):
        return s, [vd.schedule(again, after=gap)]

    assert contracts.TIME_ADVANCES not in findings(counting(again)).proofs


def test_a_certificate_without_its_invariant_is_rejected():
    certificate = findings(twins.milling()).proofs["no job is lost"].certificate
    before, after = certificate.split("; From here on")
    assert "sat" in recheck(before + after[after.index("\n;") :])


def test_a_deadline_that_has_passed_leaves_everything_open():
    model = twins.milling()
    found = findings(model, seconds=0, names=sorted(safety(model)))
    assert not found.proofs
    assert all("out of time" in found.obstacles[name] for name in safety(model))


def test_a_model_that_does_not_compile_is_refused():
    def shout(s, now):
        return s + len(open(__file__).read()), []

    with pytest.raises(Unsupported):
        findings(counting(shout))


def test_a_race_of_two_rates_is_proved_where_sum_corrects_its_rounding(monkeypatch):
    monkeypatch.setattr("verides.compiler.prelude.iteration._COMPENSATED", (float,))

    def birth(s):
        return vd.Bernoulli(p=0.7 / sum((0.7, 0.3 * s)))

    def step(s, now, *, is_birth=vd.draw(birth)):
        return s + 1 if is_birth else max(s - 1, 0), [vd.schedule(step, after=1)]

    model = vd.Model(initial=0, events=[step], start=[vd.schedule(step)])
    assert "no run-time error in step" in findings(model, attempts=2).proofs
