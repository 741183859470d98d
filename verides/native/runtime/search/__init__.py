"""The runtime of a breadth-first search. It is the same for every model, which gives it tables."""
