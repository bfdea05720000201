# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match:
  hosts: [ollama.com]
  paths: ["*/api/chat"]
  ports: [11434]
  replies: ['"system_fingerprint": ?"fp_ollama"']
upstream:
  url: http://127.0.0.1:11434/v1
  translated:  # Agents always name an effort, which a model that cannot think refuses.
    "*": {omit: [reasoning_effort], thinking_off: {reasoning_effort: none}}  # Every model takes none.
    "gpt-oss*": {omit: []}
request:
  schemas:  # It reads a schema into fixed structures.
    - tidy  # A value of the wrong kind fails the request,
    - boolean_schemas  # and true or false for a schema is one.
    - inline_refs  # What they lack vanishes without a word: $ref,
    - merge_all_of  # allOf,
    - object_root  # a union at the root,
    - one_of_to_any_of  # oneOf,
    - const_to_enum  # const,
    - merge_tuples  # tuples,
    - keep: [type, description, enum, items, properties, required, anyOf,
             title, $schema, additionalProperties]  # and all constraints. The last three do no harm.
  strict: []  # A family's limits are those of its maker's API.
  output_passes: false  # An output schema becomes a grammar, which knows far more.
  format_beside_tools: false  # The grammar would shut out every call.
  context: {}  # It cuts a prompt that does not fit, and answers 200.
  custom_tools: functions
  history: {with: [drop_media: [file]]}  # A `file` part is an "invalid message format".
  settings: {forced_call: false}
