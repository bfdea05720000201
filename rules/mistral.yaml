# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.mistral.ai, codestral.mistral.ai]}
upstream:
  url: https://api.mistral.ai/v1
  key_env: MISTRAL_API_KEY
  translated:  # Agents always name an effort, which most of its models refuse.
    "*": {omit: [reasoning_effort]}
request:
  schemas:
    - drop: [$id, $schema]  # They upset its grammar check.
  tool_names: {longest: 64, punctuation: "-"}
  history:
    with:
      - id_pattern: "[a-zA-Z0-9]{9}"  # Any other id is refused.
      - reply_after_results  # A user message straight after a result is refused.
