"""Decide a model's properties: prove each one, or show the run that breaks it."""

from verides.checking.evidence import Chosen, Findings, Proof, Script
from verides.checking.inquiry import Progress
from verides.checking.portfolio import DEFAULT_BUDGET, check
from verides.checking.properties import Kind, properties_of
from verides.checking.replaying import NotReproduced, replay
from verides.checking.rerun import Replay
from verides.checking.result import Check
from verides.checking.trace import Trace
from verides.checking.verdicts import Judgement, Verdict

__all__ = [
    "DEFAULT_BUDGET",
    "Check",
    "Chosen",
    "Findings",
    "Judgement",
    "Kind",
    "NotReproduced",
    "Progress",
    "Proof",
    "Replay",
    "Script",
    "Trace",
    "Verdict",
    "check",
    "properties_of",
    "replay",
]
