"""Queueing theory, in numbers and distributions. It knows nothing of models."""
