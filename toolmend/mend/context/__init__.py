"""Ollama's context: it cuts a prompt that does not fit, and answers 200."""
