"""Event graphs in TOML."""

from verides.notations.toml.eventgraphs.graph import KEYS, read

__all__ = ["KEYS", "read"]
