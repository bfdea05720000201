"""A client of Anthropic's Messages."""
