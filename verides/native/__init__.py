"""The native engine: a model's IR as machine code, bit for bit equal to the reference kernel."""

from verides.native.engine import Engine, Outgrown, load

__all__ = ["Engine", "Outgrown", "load"]
