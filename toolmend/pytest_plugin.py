"""Recorded flows as tests. pytest loads this in every project, so it imports nothing heavy until it is used."""
