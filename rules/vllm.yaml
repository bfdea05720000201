# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match:  # Its port, 8000, may serve anything. Older releases have no fingerprint, but fields of their own.
  replies: ['"system_fingerprint": ?"vllm-', '"prompt_(?:logprobs|token_ids)": ?null']
upstream:
  url: http://127.0.0.1:8000/v1
  translated:  # Chat templates have two names for the switch, and ignore one that they do not know.
    "*": {thinking_off: {chat_template_kwargs: {enable_thinking: false, thinking: false}}}
request:
  schemas:
    - hoist_required  # A list among the properties is no schema.
    - inline_refs  # Its parsers read a property's own type, and return anything else as a JSON string,
    - merge_all_of  # also from inside allOf.
    - describe: [propertyNames, patternProperties, uniqueItems, contains, minContains, maxContains,
                 multipleOf]  # Constrained decoding has not implemented these.
  strict: []  # A family's limits are those of its maker's API.
  custom_tools: functions
  settings: {forced_call: false}
