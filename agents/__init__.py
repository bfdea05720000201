"""The agent suite: real coding agents, through the proxy, against a scripted model. See docs/dev/agent-suite.md."""
