"""Fuzzing. A target takes a seeded Random, makes one case with it, and raises if an oracle does not hold."""
