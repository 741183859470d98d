"""Walks and searches over counters. The same code serves every system, which it reads as tables."""
