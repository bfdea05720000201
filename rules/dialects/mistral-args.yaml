# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Mistral Small 3.2, Devstral, Ministral 3
open: "[TOOL_CALLS]"
where:
  id: ["[CALL_ID]{word}", ""]
bodies:
  - grammar: named-json
    header: ["{tool}{id}[ARGS]", "{tool}{id}"]
  - grammar: named-json  # The opener can be lost while [ARGS] stays.
    header: "{tool}{id}[ARGS]"
    alone: anywhere
reasoning:
  - {open: "[THINK]", close: "[/THINK]", opener_optional: true}
examples:
  - text: '[TOOL_CALLS]weather[ARGS]{"city": "Oslo", "days": 2}'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '[TOOL_CALLS]weather[CALL_ID]a1B2c3D4e[ARGS]{"city": "Oslo", "days": 2}'
    calls: *call
  - text: 'weather[ARGS]{"city": "Oslo", "days": 2}'
    calls: *call
