"""Snapshots on disk, as data only. docs/formats.md gives the format."""

from verides.checkpoints.file import Checkpoint, Writer, load_snapshot, read, save_snapshot

__all__ = ["Checkpoint", "Writer", "load_snapshot", "read", "save_snapshot"]
