# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.deepseek.com]}
request:
  schemas:
    - tidy  # A keyword that is null is refused,
    - object_root  # and so is a root without a type.
  history:
    with: [fill_reasoning: every_turn]  # Thinking mode wants reasoning_content back.
