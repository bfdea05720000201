"""The repairs of a request."""
