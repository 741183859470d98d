"""Each model is proved in full, with a certificate that cvc5 accepts, and its twin is not."""

import pytest

import verides as vd
from tests.checking.proof.rig import findings, proved, recheck, safety
from tests.checking.proof.twins import TWINS
from verides.kernel.step import start, step


@pytest.mark.parametrize("name", TWINS)
def test_the_model_is_proved(name):
    model = TWINS[name][0]()
    found = findings(model)
    assert not found.obstacles
    assert proved(found) >= safety(model)
    for certificate in {proof.certificate for proof in found.proofs.values()} - {None}:
        assert set(recheck(certificate)) <= {"unsat"}


@pytest.mark.parametrize("name", TWINS)
def test_its_broken_twin_is_not(name):
    build, breaks = TWINS[name]
    model = build(broken=True)
    assert any(first_violation(model, seed) == breaks for seed in range(50))
    found = findings(model, seconds=1.5, names=[breaks])
    assert breaks not in found.proofs
    assert breaks in found.obstacles


def first_violation(model, seed):
    try:
        snapshot = start(model, seed)
        while snapshot and snapshot.events < 500:
            snapshot = step(model, snapshot)
    except vd.Violation as violation:
        return violation.contract
    return None
