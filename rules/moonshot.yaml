# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.moonshot.ai, api.moonshot.cn]}
upstream: {url: "https://api.moonshot.ai/v1", key_env: MOONSHOT_API_KEY}
request:
  schemas:
    - tidy  # It checks the kind of each keyword.
    - inline_refs  # Keywords beside $ref conflict.
    - object_root  # The root needs a type, which may not stand beside anyOf.
    - prefix_items  # items must be an object,
    - boolean_schemas  # and so must a property's schema.
    - distribute_unions  # The type belongs in each branch of anyOf.
  tool_names: {longest: 64, punctuation: "-", letter_first: true}
  history:
    with: [fill_reasoning: call_turns]  # Thinking mode wants reasoning_content back.
