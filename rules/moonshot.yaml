# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.moonshot.ai, api.moonshot.cn]}
upstream: {url: "https://api.moonshot.ai/v1", key_env: MOONSHOT_API_KEY}
request:
  schemas:
    - tidy
    - inline_refs  # Keywords beside $ref conflict.
    - object_root
    - boolean_schemas  # A property's schema must be an object,
    - merge_tuples  # and so must items.
    - distribute_unions  # The type belongs in each branch of anyOf.
  history:
    with: [fill_reasoning: call_turns]  # Thinking mode wants reasoning_content back.
