# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: claude
match: {hosts: [api.anthropic.com, "aws-external-anthropic.*.api.aws", claude.googleapis.com]}
upstream:
  url: https://api.anthropic.com/v1
  protocol: anthropic
  key_env: ANTHROPIC_API_KEY
  translated:  # These hold for every upstream that speaks this protocol.
    "*": {max_tokens: 64000}
    "claude-*": {efforts: [low, medium, high, xhigh, max], omit: [temperature, top_p, top_k]}
    "claude-*-4-6*": {efforts: [low, medium, high, max], omit: []}
    "claude-*-4-[0-5]*": &budget {efforts: [], omit: []}  # These take only a budget.
    "claude-3*": *budget
    "claude-3-[!7]*": {max_tokens: 8192, thinking: never}
    "claude-opus-4-[0-2]*": {max_tokens: 32000}
    "claude-fable-*": {thinking: always}
    "claude-mythos-*": {thinking: always}
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  windows_paths: false  # They escape their backslashes.
  stream_arguments: true
  retries: 0  # Their calls are seldom wrong, and their tokens are dear.
