"""What a reviewer asks about the experiments. Nothing here bears on the verdict.

Every part is plain data, and its work is counted in events, so one seed gives one report.
"""

from verides.validation.diagnostics.gathering import Diagnostics, diagnosing
from verides.validation.diagnostics.subject import Subject

__all__ = ["Diagnostics", "Subject", "diagnosing"]
