"""Proofs by induction, for runs of any length and queues of any size."""

from verides.checking.proof.prover import prove

__all__ = ["prove"]
