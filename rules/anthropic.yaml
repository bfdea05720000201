# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.anthropic.com]}
upstream: {url: "https://api.anthropic.com/v1", protocol: anthropic, key_env: ANTHROPIC_API_KEY}
request:
  schemas:
    - tidy  # The schema must be valid under draft 2020-12,
    - prefix_items  # in which items is never a list.
    - object_root  # A union at the root is refused.
  history:
    with: [id_pattern: "[a-zA-Z0-9_-]+"]
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  draft_window: 0  # Their reasoning comes in blocks of its own.
  stream_arguments: true
