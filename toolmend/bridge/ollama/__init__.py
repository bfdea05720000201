"""Ollama's own API, as an upstream."""
