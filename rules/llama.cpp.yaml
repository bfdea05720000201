# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match:  # Its port, 8080, may serve anything.
  replies: ['^server: llama\.cpp', '"system_fingerprint": ?"b\d+-[0-9a-f]+"']
upstream:
  url: http://127.0.0.1:8080/v1
  translated:  # Chat templates have two names for the switch, and ignore one that they do not know.
    "*": {thinking_off: {chat_template_kwargs: {enable_thinking: false, thinking: false}}}
request:
  schemas:  # It compiles each schema into a grammar.
    - tidy  # A value of the wrong kind stops that.
    - plain_refs  # So does a reference that leads nowhere, and it would fetch a remote one.
    - describe: [pattern]  # It wants anchors, and fails on nested groups and on \S.
    - describe_above: {minLength: 1000, maxLength: 1000, minItems: 1000, maxItems: 1000}  # Each repeat is a rule.
  strict: []  # A family's limits are those of its maker's API.
  format_beside_tools: false  # With most templates, the format's grammar would shut out every call.
  custom_tools: functions
  history: {with: [drop_media: [file]]}  # It has no `file` part.
  settings: {forced_call: false}
