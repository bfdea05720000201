# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.x.ai, "*.api.x.ai"]}
upstream:
  url: https://api.x.ai/v1
  key_env: XAI_API_KEY
  translated:  # Agents always name an effort, which most of its models refuse.
    "*": {omit: [reasoning_effort]}
    "grok-3-mini*": {omit: []}
    "grok-4.3*": {omit: []}
request:
  schemas:
    - hoist_required  # A list among the properties is no schema.
    - object_root  # A union at the root is refused, even beside a type.
    - describe: [pattern, format]  # Either gives "Invalid arguments passed to the model".
    - enums_without: ["/"]  # So does a slash in a listed value.
    - boolean_schemas  # "property schema 'false' is not supported",
    - open_objects  # which it has also said of additionalProperties.
  tool_names: {longest: 64, punctuation: "-"}
  custom_tools: functions
  settings:
    no_choice:  # Over Responses too, "a tool_choice was set on the request but no tools were specified".
      when: {protocol: openai-responses, tools: none}
      omit: [tool_choice]
