"""What every notation needs to take in a modeller's values, and to refuse them in place."""
