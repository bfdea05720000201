# yaml-language-server: $schema=../schema/errors.json
# Refusals of the order of messages, of their fields and of their ids.
version: 1
errors:
  - match: 'reasoning_content.{0,80}(?:is unsupported|Extra inputs)'
    history: drop_reasoning
  - match: [roles must alternate, not support successive user or assistant]
    history: alternate_roles
  - match: [System message must be at the beginning, Unexpected role 'system' after]
    history: system_first
  - match:
      - 'input\[\d+\]\.id'': '
      - Items are not persisted when
      - Duplicate item found with id
    history: item_ids
  - match: provided without its required (?:'reasoning'|following) item
    history: pair_reasoning
