"""The prover against the kernel itself, on models that nobody wrote with it in mind."""

import pytest

import verides as vd
from tests.brute_force import truth
from tests.campaigns import slow_only
from tests.checking.proof.rig import findings, recheck
from tests.generated import generate
from verides.compiler import Unsupported
from verides.kernel.claims import holds
from verides.kernel.step import start, step


def attempt(model):
    try:
        return findings(model)
    except Unsupported as error:
        pytest.skip(f"the model does not compile: {error}")


def seen_in_runs(model, seeds=8, events=250):
    """The contracts that some runs break, and the `sometimes` claims that they make true."""
    broken, witnessed = set(), set()
    for seed in range(seeds):
        try:
            snapshot = start(model, seed)
            while snapshot and snapshot.events < events:
                claims = model.plan.claims["sometimes"]
                witnessed |= {claim.name for claim in claims if is_true(claim, snapshot)}
                snapshot = step(model, snapshot)
        except vd.Violation as violation:
            broken.add(violation.contract)
        except vd.LimitError:
            pass
    return broken, witnessed


def is_true(claim, snapshot):
    try:
        return holds(claim, snapshot)
    except Exception:
        return False


@pytest.mark.parametrize("seed", slow_only(range(8), {0, 4}))
def test_no_proof_contradicts_brute_force(seed):
    model = generate(seed, finite=True, faulty=True).model
    known = truth(model, limit=500)
    broken, witnessed = (known.violated, known.witnessed) if known else seen_in_runs(model)
    found = attempt(model)
    assert not set(found.proofs) & set(broken)
    assert not set(found.unreachable) & set(witnessed)


@pytest.mark.parametrize("seed", slow_only(range(4), {0}))
def test_no_proof_contradicts_a_run_or_cvc5(seed):
    model = generate(seed, without={"parts"}).model
    broken, witnessed = seen_in_runs(model)
    found = attempt(model)
    assert not set(found.proofs) & broken
    assert not set(found.unreachable) & witnessed
    for certificate in {proof.certificate for proof in found.proofs.values()} - {None}:
        assert "sat" not in recheck(certificate)
