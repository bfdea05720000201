# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.openai.com, "*.api.openai.com", chatgpt.com]}
upstream: {url: "https://api.openai.com/v1", key_env: OPENAI_API_KEY}
request:
  schemas:
    - tidy
    - object_root  # A union at the root is refused.
    - root_properties  # So is a root without properties,
    - merge_tuples  # a list under items,
    - array_items  # and an array without items.
  history:
    with: [id_pattern: ".{1,40}"]  # The limit of older models; newer ones take 64.
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  draft_window: 0  # They put no think tags in their text.
  stream_arguments: true
models:
  "gpt-[5-9]*":
    request: {history: {with: [id_pattern: ".{1,64}"]}}
