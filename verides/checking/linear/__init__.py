"""Methods for a model whose state is counters, which its events change by fixed amounts."""
