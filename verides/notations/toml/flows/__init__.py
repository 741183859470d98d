"""Flows in TOML: the same tree and the same words as in Python."""

from verides.notations.toml.flows.chart import KEYS, read

__all__ = ["KEYS", "read"]
