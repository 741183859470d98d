"""A validation as a file: one self-contained HTML page, Markdown, JSON or JUnit XML."""

from verides.report.outputs import vet
from verides.report.writing import Report

__all__ = ["Report", "vet"]
