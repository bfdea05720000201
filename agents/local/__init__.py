"""Short runs against a real Ollama and a real llama-server, with a small model."""
