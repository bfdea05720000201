"""Benchmarks and the long fuzz run."""
