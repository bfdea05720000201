"""The agent suite: real coding agents, through the proxy, against a scripted model. See docs/guides/agents.md."""
