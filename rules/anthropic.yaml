# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: claude
match: {hosts: [api.anthropic.com, "aws-external-anthropic.*.api.aws", claude.googleapis.com]}
upstream: {url: "https://api.anthropic.com/v1", protocol: anthropic, key_env: ANTHROPIC_API_KEY}
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  windows_paths: false  # They escape their backslashes.
  stream_arguments: true
  retries: 0  # Their calls are seldom wrong, and their tokens are dear.
