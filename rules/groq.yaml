# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.groq.com]}
upstream:
  url: https://api.groq.com/openai/v1
  key_env: GROQ_API_KEY
  translated:  # Agents always name an effort, which most of its models refuse.
    "*": {omit: [reasoning_effort]}
    "openai/gpt-oss*": {max_tokens: 65536, omit: []}
request:
  schemas:
    - tidy  # The schema is checked against JSON Schema's own.
    - prune_required  # "'required' present but 'properties' is missing",
    - drop_empty_required  # even if it names nothing.
  tool_names: {longest: 64, punctuation: "-"}
  strict: []  # A family's limits are those of its maker's API.
  custom_tools: functions
  settings: {forced_call: false}
  history:
    with: [drop_reasoning]  # "property 'reasoning_content' is unsupported".
    without: [fill_reasoning]
response:
  generation_key: failed_generation  # It answers 400 to a call that its own parser cannot read.
