# yaml-language-server: $schema=schema/provider.json
# For a model or a server with no tool support. It matches no host: choose it by name, or extend it.
version: 1
extends: generic
request:
  tools: prompt
models:
  "gemma-2*":  # Its chat template refuses a system message.
    request: {prompt_role: user}
