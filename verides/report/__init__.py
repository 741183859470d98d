"""A validation as a file: one self-contained HTML page, or JSON."""

from verides.report.writing import vet, write

__all__ = ["vet", "write"]
