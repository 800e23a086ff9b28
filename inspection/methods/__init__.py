"""The algorithms, one for each task and method name."""
