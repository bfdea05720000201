# yaml-language-server: $schema=../schema/family.json
# Moonshot's models.
version: 1
match: {models: ["kimi*", "*-kimi-*", "moonshot-v*"]}
request:
  schemas:
    - tidy  # It checks the kind of each keyword.
    - inline_refs  # Keywords beside $ref conflict.
    - object_root  # The root needs a type, which may not stand beside anyOf.
    - prefix_items  # items must be an object,
    - boolean_schemas  # and so must a property's schema.
    - distribute_unions  # The type belongs in each branch of anyOf.
  tool_names: {longest: 64, punctuation: "-", letter_first: true}
  custom_tools: functions
  settings:
    developer_role: {roles: {developer: system}}
models:
  "*kimi-k2*":
    request: {history: {with: [id_form: "functions.{name}:{index}"]}}  # It learns from past ids how to name a tool.
  "*thinking*":
    request: {history: &reasoning {with: [fill_reasoning: call_turns]}}  # Thinking mode wants reasoning_content back.
  "*kimi-k2[.p][5-9]*": &thinks_by_default
    request:
      history: *reasoning
      settings:
        forced_call:  # "tool_choice 'specified' is incompatible with thinking enabled".
          when: {protocol: [openai-chat, anthropic], tools: forced}
          unless: {thinking.type: disabled}
          relax_choice: auto
  "kimi-for-coding*": *thinks_by_default
  "*kimi-k[3-9]*": {request: {history: *reasoning}}
  "moonshotai/*": {request: {settings: {forced_call: false}}}  # The open weights, on a server with its own settings.
