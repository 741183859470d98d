"""Python to IR, for the native engine and the prover alike."""

from verides.compiler.errors import Unsupported

__all__ = ["Unsupported"]
