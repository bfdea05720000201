# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.deepseek.com]}
upstream: {url: "https://api.deepseek.com/v1", key_env: DEEPSEEK_API_KEY}
request:
  schemas:
    - tidy  # A keyword that is null is refused,
    - object_root  # and so is a root without a type.
  history:
    with: [fill_reasoning: every_turn]  # Thinking mode wants reasoning_content back.
