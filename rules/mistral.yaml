# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: mistral
match: {hosts: [api.mistral.ai, codestral.mistral.ai]}
upstream:
  url: https://api.mistral.ai/v1
  key_env: MISTRAL_API_KEY
  translated:  # Agents always name an effort, which most of its models refuse.
    "*": {omit: [reasoning_effort]}
request:  # To any field that it does not know, it says "Extra inputs are not permitted".
  history:
    with: [drop_reasoning]
    without: [system_first, alternate_roles]  # The API joins messages by itself.
  settings:
    unknown_fields:
      when: {protocol: openai-chat}
      rename: {max_completion_tokens: max_tokens, seed: random_seed}
      omit: [store, user]
