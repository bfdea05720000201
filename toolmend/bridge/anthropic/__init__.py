"""Anthropic's Messages, as a client's protocol and as an upstream's."""
