"""Event logs: another tool's, replayed through a model's contracts, and our own, written out."""

from verides.auditing.exporting import EventLog
from verides.auditing.result import Audit
from verides.auditing.walking import audit

__all__ = ["Audit", "EventLog", "audit"]
