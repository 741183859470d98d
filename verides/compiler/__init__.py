"""Python to IR, for the native engine and the prover alike."""

from verides.compiler.errors import Unsupported
from verides.compiler.model.models import compile_model
from verides.compiler.program import Program, Purpose
from verides.compiler.routines import compile_routine, primitive

__all__ = ["Program", "Purpose", "Unsupported", "compile_model", "compile_routine", "primitive"]
