"""Benchmarks of the whole product, as `wheeltapper up` runs it."""
